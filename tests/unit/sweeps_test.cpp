#include "results/report/sentences.hpp"

#include "record_fixture.hpp"

namespace bakeoff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Swept {
  std::string function;
  double small_s, large_s;
  std::map<std::string, std::string> parameters;
};

/// At sizes 100 and 10,000.
Record swept(const std::vector<Swept>& functions) {
  Record record{.workloads = {{.dimensions = {{"n", 100}}}, {.dimensions = {{"n", 10'000}}}}};
  for (std::size_t workload = 0; workload < 2; ++workload) {
    for (const Swept& each : functions) {
      Row& row = record.results.emplace_back(
          timed_row("any", workload == 0 ? each.small_s : each.large_s, workload));
      row.batch = 1;
      row.host = "python";
      row.function = each.function;
      row.options = each.parameters;
      row.name = each.function + (each.parameters.empty() ? "" : each.parameters.begin()->second);
    }
  }
  conclude(record);
  return record;
}

TEST(Sweeps, ACrossoverIsNamedOnlyWhereBothSidesAreShown) {
  EXPECT_THAT(crossover_sentences(swept({{"loop", 1e-5, 8e-3}, {"vector", 4e-5, 2e-3}})),
              ElementsAre("vector overtakes loop between n 100 and 10,000, at about 1,000."));
  EXPECT_THAT(crossover_sentences(swept({{"loop", 1e-5, 8e-3}, {"vector", 1.01e-5, 2e-3}})),
              testing::IsEmpty());
}

TEST(Sweeps, AParameterIsSaidToGainUpToWhereItStops) {
  const Record record = swept({{"plain", 1e-4, 3e-3},
                               {"pool", 1e-3, 4e-3, {{"workers", "1"}}},
                               {"pool", 1e-3, 2e-3, {{"workers", "2"}}},
                               {"pool", 1e-3, 1.99e-3, {{"workers", "4"}}}});
  EXPECT_THAT(
      crossover_sentences(record).back(),
      HasSubstr("pool gains up to workers=2, 2.01× over workers=1, and overtakes plain at workers=2."));
}

TEST(Suspicion, ATimeThatDoesNotGrowIsFlaggedUnlessItIsOverhead) {
  const Record record = swept({{"honest", 1e-6, 1e-4}, {"folded", 1e-8, 1.1e-8}, {"pool", 1e-2, 1e-2}});
  EXPECT_EQ(record.results[0].suspicion, "");
  EXPECT_THAT(record.results[1].suspicion, HasSubstr("while the size grows 100-fold"));
  EXPECT_EQ(record.results[2].suspicion, "");
  EXPECT_THAT(record.decisions.front().in_full(),
              testing::ContainsRegex("ship honest.*check that it does the work"));
}

TEST(Suspicion, ATimePastTheMachinesLimitsIsFlagged) {
  Record record = swept({{"honest", 1e-4, 1e-2}, {"cheat", 1e-6, 1e-4}});
  record.workloads[1].work = {0, 100'000'000, {{2, 1e11, 2e10, 2e10}}};
  conclude(record);
  EXPECT_EQ(record.results[2].suspicion, "");
  EXPECT_THAT(record.results[3].suspicion, HasSubstr("would need 50 times this machine's bandwidth"));
}

}  // namespace
}  // namespace bakeoff
