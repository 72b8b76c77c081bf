#include "worker/timing/timing.hpp"

#include <functional>

#include "support.hpp"

namespace bakeoff {
namespace {

/// A model whose calls are all that moves the clock.
struct Script {
  std::function<std::int64_t(std::int64_t call)> cost_ns;
  std::int64_t calls = 0;
  std::int64_t now_ns = 0;
  void run() { now_ns += cost_ns(calls++); }
  static bool spoils_inputs() { return false; }
  static bool restore_inputs() { return false; }
};

struct ScriptedClock {
  const Script* script;
  std::int64_t now_ns() const { return script->now_ns; }
  double cpu_s() const { return 2e-9 * static_cast<double>(script->now_ns); }  // Two busy threads.
};

Timer<Script, ScriptedClock> timer_for(Script& script) {
  return {script, 1e-9 * static_cast<double>(script.cost_ns(0)), {&script}};
}

TEST(Timer, WarmUpOutlastsASlowStart) {
  Script script{[](std::int64_t call) { return call < 20 ? 3'000'000 : 1'000'000; }};
  const WarmUp result = timer_for(script).warm_up(10);
  EXPECT_TRUE(result.steady);
  EXPECT_DOUBLE_EQ(result.call_s, 1e-3);
}

TEST(Timer, WarmUpStopsAtItsCapAndSaysThatTheTimeWasStillFalling) {
  Script script{[](std::int64_t call) { return 400'000'000 / (call + 1); }};
  EXPECT_FALSE(timer_for(script).warm_up(0.81).steady);
  EXPECT_LE(script.now_ns, 810'000'000);
}

TEST(Timer, TheFirstCallsOfASliceAreNotTimed) {
  std::int64_t cold_until = 0;
  Script script{[&](std::int64_t call) { return call < cold_until ? 900'000 : 500'000; }};
  auto timer = timer_for(script);
  timer.warm_up(10);
  cold_until = script.calls + 7;
  EXPECT_THAT(timer.slice(), testing::AllOf(testing::SizeIs(10), testing::Each(500'000)));
  EXPECT_NEAR(timer.slice_cpu_s(), 0.010, 1e-12);
}

TEST(Timer, ADeviceIsWarmedPastTheFlatStretchOfItsLowClock) {
  Script script;
  script.cost_ns = [&](std::int64_t) { return script.now_ns < 600'000'000 ? 3'000'000 : 1'000'000; };
  EXPECT_DOUBLE_EQ(timer_for(script).warm_up(0.25, 1).call_s, 1e-3);
}

TEST(Timer, ASliceFirstBringsTheClockUpAgain) {
  Script script;
  script.cost_ns = [&](std::int64_t) { return script.now_ns < 90'000'000 ? 3'000'000 : 1'000'000; };
  EXPECT_THAT(timer_for(script).slice(0, 0.1), testing::Each(1'000'000));
}

TEST(Timer, ALongCallIsASliceByItself) {
  Script script{[](std::int64_t) { return 200'000'000; }};
  EXPECT_THAT(timer_for(script).slice(), ElementsAre(200'000'000));
  EXPECT_EQ(script.calls, 1);
}

TEST(Timer, CallsTooShortForTheClockAreTimedInGroups) {
  Script script{[](std::int64_t) { return 100; }};
  auto timer = timer_for(script);
  timer.warm_up(1);
  EXPECT_EQ(timer.group(), 25);
  EXPECT_THAT(timer.slice(), testing::Each(2500));
}

}  // namespace
}  // namespace bakeoff
