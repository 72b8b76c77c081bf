#include <cmath>

#include "commands/suite/dl_benchmark.hpp"
#include "record_fixture.hpp"
#include "results/check/sketch.hpp"
#include "results/html/charts.hpp"
#include "results/html/page.hpp"
#include "results/html/plot.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

TEST(Sketch, KeepsTheRelativeErrorToWithinAFactorOfThree) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> values(50 + random.below(500)), changed;
    const double scale = std::pow(10, -6 * random.uniform());
    double error = 0, size = 0;
    for (double& value : values) {
      value = random.uniform();
      changed.push_back(value + scale * (random.uniform() - 0.5));
      error = std::hypot(error, changed.back() - value);
      size = std::hypot(size, value);
    }
    const auto sketch = [](const auto& all) {
      return sketch_of({Tensor::of(DType::float64, {std::ssize(all)}, all)});
    };
    EXPECT_LT(std::abs(std::log(sketch_distance(sketch(values), sketch(changed)) / (error / size))),
              std::log(3));
  }
}

TEST(Sketch, SeesOneIntegerThatIsOffByOne) {
  std::vector<double> values(1000, 1e9);
  const Sketch before = sketch_of({Tensor::of(DType::int64, {1000}, values)});
  values[500] += 1;
  EXPECT_GT(sketch_distance(before, sketch_of({Tensor::of(DType::int64, {1000}, values)})), 1e-3);
}

TEST(Plot, AnAxisHasAFewTicksAndHoldsItsValues) {
  Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const double least = std::pow(10, 20 * random.uniform() - 12),
                 most = least * std::pow(10, std::pow(random.uniform(), 3) * 12);
    const PlotAxis axis = PlotAxis::logarithmic({least, most, 0, NAN, HUGE_VAL}, {});
    EXPECT_THAT(axis.ticks.size(), testing::AllOf(testing::Ge(1), testing::Le(5))) << least << " " << most;
    EXPECT_TRUE(axis.at(least) > 0 && axis.at(least) <= axis.at(most) && axis.at(most) < 100);
  }
}

TEST(Page, ThePlotsOfScalingHaveEveryRankedRow) {
  std::vector<Row> rows;
  for (std::size_t workload = 0; workload < 2; ++workload) {
    rows.push_back(timed_row("plain", 2e-3, workload));
    rows.emplace_back(timed_row("stored", 1e-3, workload)).stored_precision = "int8";
  }
  const Plots plots = Charts(concluded(rows)).scaling();
  ASSERT_EQ(plots.size(), 2U);
  for (const Plot& plot : plots)
    EXPECT_THAT(plot.markup.html, testing::AllOf(HasSubstr("plain"), HasSubstr("stored"))) << plot.title;
}

TEST(Page, ADamagedRecordIsRefusedOrRendered) {
  std::ostringstream valid;
  write_json(valid, concluded({timed_row("a", 1e-3, 0, 1, 1), timed_row("a", 2e-3, 1, 1, 1)}));
  expect_parsed_or_refused(valid.str(), [](const std::string& text) {
    const Record record = parse_record(text);
    render_page({}, {&record, 1});
  });
}

TEST(DlBenchmark, DamagedXmlIsRefusedOrRead) {
  const std::vector<Manifest> manifests{{.name = "mine", .dl_benchmark = {{"Mine", ""}}}};
  const std::string valid =
      "<Tests><Test><Model><ModelPath>m</ModelPath></Model><F><InferenceFramework>Mine</InferenceFramework>"
      "<BatchSize>4</BatchSize><InputName>x</InputName><InputShape>1 3</InputShape></F></Test></Tests>";
  EXPECT_THAT(
      parse_dl_benchmark(valid, "", manifests).at(0).settings.typed,
      testing::IsSupersetOf(TypedSettings{{"backend", {"mine"}}, {"batch", {"4"}}, {"shape", {"x=4x3"}}}));
  expect_parsed_or_refused(valid, [&](const std::string& text) { parse_dl_benchmark(text, "", manifests); });
}

}  // namespace
}  // namespace bakeoff
