#include "commands/explain/study.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/stats/summary.hpp"
#include "pipeline/catalog/routes.hpp"
#include "pipeline/evaluate/peaks.hpp"
#include "pipeline/plan/samples.hpp"

namespace bakeoff {

/// These are the files of python/bakeoff/sources/operators.py and traces.py, and that of a step that counts.
struct ProfiledOperator {
  std::string name, op, role, precision;
  std::vector<double> seconds;
  bool undelegated = false;
};
BAKEOFF_FIELDS(ProfiledOperator, name, op, role, precision, seconds, undelegated)
struct TracedHeader {
  TracedTensor tensor;
  std::size_t count = 0;
};
void fields(auto& field, TracedHeader& value) {
  auto& [names, layer, op, inputs, shape, values, peak, finite] = value.tensor;
  visit_members(field, "names, layer, op, inputs, shape, peak, finite, count", names, layer, op, inputs,
                shape, peak, finite, value.count);
}
struct TraceFile {
  std::size_t plain = 0, exposed = 0;
  std::vector<TracedHeader> tensors;
};
BAKEOFF_FIELDS(TraceFile, plain, exposed, tensors)

namespace {

/// Runs the conversion's last step afresh, and gives `read` its JSON and the file that holds that.
template <typename Read>
auto study(const ModelProblem& problem, const Feed& feed, const Candidate& candidate, Conversion conversion,
           const std::vector<std::size_t>& calls, Read read) {
  std::string missing;
  std::erase_if(conversion.routes, [&](const Route& route) {
    const std::string own = problem.engine.catalog.missing_for(route, conversion.clients);
    if (missing.empty()) missing = own;
    return !own.empty();
  });
  if (conversion.routes.empty()) throw Fault{Status::unavailable, "explain", missing};
  conversion.is_disposable = true;
  conversion.needs.samples = write_samples(problem.engine, feed, candidate, calls);
  const Converted made = problem.launcher().convert({conversion}).front();
  if (const auto* fault = std::get_if<Fault>(&made)) throw Fault(*fault);
  const fs::path& file = std::get<Artifact>(made).path;
  try {
    auto result = read(read_text(file).value_or(""), file);
    fs::remove_all(file.parent_path());
    return result;
  } catch (const std::exception& error) {
    throw Fault{Status::failed, "explain", fmt::format("what its step wrote is damaged: {}", error.what())};
  }
}

Conversion step_on_artifact(const Candidate& candidate, const std::string& step, const char* what) {
  if (candidate.load.device != "cpu")
    throw Fault{Status::unsupported, "explain", "only what runs on the CPU can be looked into"};
  if (step.empty())
    throw Fault{Status::unsupported, "explain",
                fmt::format("{} has no {}", candidate.backend->manifest.name, what)};
  Conversion conversion = candidate.conversion;
  conversion.source = {.path = candidate.load.artifact};
  conversion.routes = {{step}};
  return conversion;
}

}  // namespace

std::vector<OperatorTime> profile_of(const ModelProblem& problem, const Feed& feed,
                                     const Candidate& candidate) {
  const Conversion conversion =
      step_on_artifact(candidate, candidate.backend->manifest.profile_step, "profiler that bakeoff can read");
  return study(
      problem, feed, candidate, conversion, {0}, [](const std::string& text, const fs::path& /*file*/) {
        return mapped(read_json<std::vector<ProfiledOperator>>(text), [](const ProfiledOperator& each) {
          return OperatorTime{each.name,
                              each.op,
                              each.role,
                              each.precision,
                              each.seconds.empty() ? 0 : median(each.seconds),
                              each.undelegated};
        });
      });
}

Trace trace_of(const ModelProblem& problem, const Feed& feed, const Candidate& candidate,
               const std::vector<std::size_t>& calls) {
  const Conversion conversion =
      step_on_artifact(candidate, candidate.backend->manifest.trace_step, "way to show its inner tensors");
  return study(
      problem, feed, candidate, conversion, calls, [](const std::string& text, const fs::path& file) {
        const std::string bytes = read_text(fs::path(file).replace_extension(".bin")).value_or("");
        std::string_view rest = bytes;
        const auto take = [&](std::size_t count) {
          if (count > rest.size() / sizeof(float)) throw Error("its values are cut off");
          std::vector<float> values(count);
          std::ranges::copy(rest.substr(0, count * sizeof(float)), reinterpret_cast<char*>(values.data()));
          rest.remove_prefix(count * sizeof(float));
          return values;
        };
        const auto header = read_json<TraceFile>(text);
        Trace trace{.plain = take(header.plain), .exposed = take(header.exposed)};
        for (const auto& [tensor, count] : header.tensors)
          trace.tensors.emplace_back(tensor).values = take(count);
        return trace;
      });
}

Roofline roofline_of(const ModelProblem& problem, const Feed& feed, const Candidate& of_first_source) {
  const Source& source = problem.sources.front();
  Routes counters;
  for (const Manifest& manifest : problem.engine.catalog.manifests()) {
    for (const Format& format : manifest.formats) {
      if (!format.count_step.empty()) counters[format.name] = {{format.count_step}};
    }
  }
  Conversion conversion = of_first_source.conversion;
  conversion.clients.candidate = nullptr;
  conversion.routes = routes_between(source.format, counters, problem.engine.catalog.manifests());
  if (conversion.routes.empty())
    throw Fault{Status::unsupported, "explain",
                fmt::format("nothing counts the arithmetic of {} sources", source.format)};
  Roofline roofline = study(
      problem, feed, of_first_source, conversion, {0}, [](const std::string& text, const fs::path& /*file*/) {
        const auto counts = read_json<std::map<std::string, double>>(text);
        return Roofline{counts.at("flops"), static_cast<std::uint64_t>(counts.at("bytes"))};
      });
  for (const int threads : problem.settings.threads) {
    if (!contains(roofline.peaks, threads, &Peak::threads))
      roofline.peaks.push_back(measure_peaks(problem, threads, {roofline.bytes}).front());
  }
  return roofline;
}

}  // namespace bakeoff
