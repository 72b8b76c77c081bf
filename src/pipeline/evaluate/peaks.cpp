#include "pipeline/evaluate/peaks.hpp"

#include <algorithm>

#include "base/core/json_reader.hpp"

namespace bakeoff {

std::vector<Peak> measure_peaks(const Problem& problem, int threads,
                                const std::vector<std::uint64_t>& working_bytes) {
  constexpr std::uint64_t past_any_cache = 512 << 20;
  Context& context = problem.engine;
  context.progress.begin("measuring this machine's limits");
  const std::uint64_t most =
      std::min(past_any_cache, context.probe.available_bytes().value_or(UINT64_MAX) / 4);
  Command command{{context.home / "bin/bakeoff-peaks", std::to_string(threads), std::to_string(most)},
                  {},
                  context.scratch.fresh("-limits.log")};
  for (const std::uint64_t bytes : working_bytes)
    command.arguments.push_back(std::to_string(std::min(most, bytes)));
  const auto exit = Process(context.supervisor, command)
                        .wait(problem.settings.timeout_s + static_cast<double>(working_bytes.size()));
  if (!exit || !exit->succeeded())
    throw Fault{Status::failed, "explain",
                "the probe " + (exit ? describe_end(*exit, command.log) : "did not finish")};
  const auto rates = read_json<std::vector<double>>(read_text(command.log).value_or(""));
  std::vector<Peak> peaks;
  for (std::size_t i = 2; i < rates.size(); ++i) peaks.push_back({threads, rates[0], rates[1], rates[i]});
  return peaks;
}

}  // namespace bakeoff
