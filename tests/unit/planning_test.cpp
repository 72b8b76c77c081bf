#include "fake_engine.hpp"

namespace bakeoff {
namespace {

struct Planning : FakeEngine {
  std::vector<Candidate> planned(const TypedSettings& typed) {
    const ModelProblem problem(*engine, settings_for(typed).run);
    return problem.plan(problem.specs).candidates;
  }
  Candidate lone(const std::string& backend, TypedSettings typed = {}) {
    typed["backend"] = {backend};
    return planned(typed).at(0);
  }
};

TEST_F(Planning, ListsFormAProductWithWorkloadsOutermostAndNamesShowWhatVaries) {
  const auto candidates = planned({{"backend", {"fake", "fake"}}, {"batch", {"1,8"}}, {"threads", {"1,2"}}});
  const auto names = mapped(
      candidates, [](const Candidate& each) { return each.row.name + "/" + std::to_string(each.row.batch); });
  EXPECT_THAT(names, ElementsAre("fake fp32 1 thread/1", "fake fp32 2 threads/1", "fake fp32 1 thread #2/1",
                                 "fake fp32 2 threads #2/1", "fake fp32 1 thread/8", "fake fp32 2 threads/8",
                                 "fake fp32 1 thread #2/8", "fake fp32 2 threads #2/8"));
  EXPECT_THAT(candidates.back().load.inputs.at(0).shape, ElementsAre(8, 4));
}

TEST_F(Planning, APrecisionOrADeviceThatANamedBackendLacksIsARow) {
  EXPECT_EQ(lone("honest", {{"precision", {"int8"}}}).row.status, Status::unsupported);
  EXPECT_EQ(lone("honest", {{"device", {"cuda"}}}).row.status, Status::unavailable);
  EXPECT_THAT(lone("honest", {{"concurrency", {"2"}}, {"threads", {"2"}}}).row.reason,
              HasSubstr("one call at a time"));
}

TEST_F(Planning, RivalsShareOneHostUnlessOneIsAskedFor) {
  const auto hosts = [&](const std::vector<std::string>& backends, TypedSettings typed = {}) {
    typed["backend"] = backends;
    return join(mapped(planned(typed), [](const Candidate& each) { return each.row.host; }));
  };
  EXPECT_EQ(hosts({"either", "honest"}), "native, native");
  EXPECT_EQ(hosts({"either", "hosted"}), "python, python");
  EXPECT_EQ(hosts({"either"}, {{"host", {"python"}}}), "python");
  EXPECT_EQ(hosts({"either:host=native", "hosted"}), "native, python");
  EXPECT_EQ(hosts({"either", "either:host=python"}), "native, python");
  EXPECT_EQ(hosts({"either", "either:host=native"}, {{"host", {"python"}}}), "python, native");
  EXPECT_EQ(hosts({"all"}, {{"host", {"native"}}}), "native, native, native");
  EXPECT_THAT(refusal([&] {
                hosts({"hosted"}, {{"host", {"native"}}});
              }),
              HasSubstr("hosted has no native host"));
  EXPECT_THAT(said(run({{"backend", {"honest", "hosted"}}})),
              HasSubstr("Python cannot make these calls of honest"));
}

TEST_F(Planning, EachCallerGetsAThreadBeyondThePhysicalCores) {
  const Machine desktop{.usable_cpus = 16, .cores = 8};
  EXPECT_EQ(default_threads(desktop, {}), 8);
  EXPECT_EQ(default_threads(desktop, {.concurrencies = {2, 12}}), 12);
  EXPECT_EQ(default_threads(desktop, {.concurrencies = {64}}), 16);
}

TEST_F(Planning, PassesRunInOrderBeforeEachRoute) {
  const Candidate candidate = lone("fake:passes=tidy+pin", {{"precision", {"int8"}}});
  EXPECT_THAT(candidate.conversion.routes, ElementsAre(Route{"fake.tidy", "fake.pin", "fake.quantise"}));
  EXPECT_EQ(lone(with_options("fake", candidate.row.options), {{"precision", {"int8"}}}).row.name,
            candidate.row.name);
  EXPECT_THAT(run({{"backend", {"honest:passes=tidy"}}}).results.at(0).setup.route, ElementsAre("fake.tidy"));
  EXPECT_THAT(refusal([&] { lone("fake:passes=quantise"); }), HasSubstr("choose from: fake.pin, fake.tidy"));
}

TEST_F(Planning, APassThatTakesSamplesFollowsTheRoutesOwnPasses) {
  EXPECT_THAT(
      lone("fake:passes=unbias").conversion.routes,
      ElementsAre(Route{"fake.unbias"}, Route{"fake.pin", "fake.unbias"}, Route{"fake.tidy", "fake.unbias"}));
}

TEST_F(Planning, ARangeOfShapesRulesOutTheRoutesThatFixThemAndIsLoadedOpen) {
  const Candidate open = lone("fake:shapes=range", {{"batch", {"1,8"}}});
  EXPECT_THAT(open.conversion.routes, ElementsAre(Route{}, Route{"fake.tidy"}));
  EXPECT_THAT(open.load.inputs.at(0).open_axes, ElementsAre(0));
  const Candidate exact = lone("fake:shapes=exact", {{"batch", {"1,8"}}});
  EXPECT_EQ(exact.conversion.routes.size(), 3U);
  EXPECT_THAT(exact.load.inputs.at(0).open_axes, IsEmpty());
  EXPECT_THAT(lone("fake:shapes=range", {{"batch", {"1,8"}}, {"precision", {"int8"}}}).row.reason,
              HasSubstr("fake.quantise fixes the shapes"));
  EXPECT_THAT(lone("fake:shapes=buckets", {}).row.reason, HasSubstr("texts of any length"));
}

TEST_F(Planning, AWrongCallIsRefusedBeforeAnyWorkerStarts) {
  EXPECT_THAT(refusal([&] { run({{"backend", {"fake:speed=9"}}}); }), HasSubstr("has no option \"speed\""));
  EXPECT_THAT(refusal([&] { run({{"max-kl", {"0.1"}}}); }), HasSubstr("for judging a lower precision"));
  EXPECT_THAT(refusal([&] {
                run({{"rate", {"0.2"}}, {"time-limit", {"2"}}});
              }),
              HasSubstr("give it at least 30"));
  EXPECT_THAT(loads, IsEmpty());
}

TEST_F(Planning, ARefusedFileTakesTheNextRouteAndSaysSo) {
  const Row row = run({{"backend", {"fake:fault=refuses-source"}}}).results.at(0);
  EXPECT_TRUE(row.agrees());
  EXPECT_THAT(
      row.notes,
      ElementsAre("could not run the file as it is, so it took the route fake.pin: no such operator"));
  EXPECT_THAT(statuses(run({{"backend", {"fake:fault=refuses-source"}}, {"no-fallback", {"true"}}})),
              ElementsAre(Status::unsupported));
}

TEST_F(Planning, WhereEveryRouteFailsTheFirstFaultStands) {
  const Row row = run({{"backend", {"fake:fault=refuses"}}}).results.at(0);
  EXPECT_EQ(std::tuple(row.status, row.stage, row.setup.route),
            std::tuple(Status::unsupported, "load", Route{}));
  EXPECT_EQ(loads.size(), 1U + 3U);  // The reference loads once, and the candidate by each of its routes.
}

}  // namespace
}  // namespace bakeoff
