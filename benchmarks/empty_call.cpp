// What an empty call costs under Google Benchmark, and in bakeoff's loop when every call is timed by itself.
#include <benchmark/benchmark.h>

#include "backends/idle/idle.hpp"
#include "worker/timing/model.hpp"
#include "worker/timing/timing.hpp"

namespace {

bakeoff::LoadedModel idle_model() { return {*bakeoff::adapter::Table<Idle>::get(), nullptr, {}, nullptr}; }

void google_mean_of_a_loop(benchmark::State& state) {
  auto model = idle_model();
  for ([[maybe_unused]] const auto iteration : state) model.run();
}
BENCHMARK(google_mean_of_a_loop);

void google_clock_around_each_call(benchmark::State& state) {
  auto model = idle_model();
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    state.ResumeTiming();
    model.run();
  }
}
BENCHMARK(google_clock_around_each_call);

void bakeoff_each_call(benchmark::State& state) {
  auto model = idle_model();
  // A timer that was never warmed up does not group calls.
  bakeoff::Timer timer(model, 1.0);
  double total_ns = 0;
  double calls = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    for (const std::int64_t sample : timer.slice()) {
      total_ns += static_cast<double>(sample);
      ++calls;
    }
  }
  state.counters["sample_ns"] = total_ns / calls;
}
BENCHMARK(bakeoff_each_call);

}  // namespace
