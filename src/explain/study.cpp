#include "explain/study.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "engine/peaks.hpp"
#include "engine/routes.hpp"
#include "engine/samples.hpp"
#include "stats/summary.hpp"

namespace bakeoff {
namespace {

/// Runs the order's last step afresh, and gives `read` its JSON and the file that holds that.
template <typename Read>
auto study(Job& job, const Candidate& candidate, Order order, const std::vector<std::size_t>& calls,
           Read read) {
  std::string missing;
  std::erase_if(order.routes, [&](const Route& route) {
    const std::string own = job.catalog.missing_for(route, order.clients);
    if (missing.empty()) missing = own;
    return !own.empty();
  });
  if (order.routes.empty()) throw Fault{Status::unavailable, "explain", missing};
  order.is_disposable = true;
  order.needs.samples = write_samples(job.context, job.feed(0), candidate, calls);
  const Converted made =
      convert(job.context, job.catalog, {order}, job.settings.convert_timeout_s, job.deadline.remaining_s())
          .front();
  if (const auto* fault = std::get_if<Fault>(&made)) throw Fault(*fault);
  const fs::path& file = std::get<Artifact>(made).path;
  try {
    auto result = read(Json::parse(read_text(file).value_or("")), file);
    fs::remove_all(file.parent_path());
    return result;
  } catch (const std::exception& error) {
    throw Fault{Status::failed, "explain", fmt::format("what its step wrote is damaged: {}", error.what())};
  }
}

Order order_on_artifact(const Candidate& candidate, const std::string& step, const char* what) {
  if (candidate.load.device != "cpu")
    throw Fault{Status::unsupported, "explain", "only what runs on the CPU can be looked into"};
  if (step.empty())
    throw Fault{Status::unsupported, "explain",
                fmt::format("{} has no {}", candidate.backend->manifest.name, what)};
  Order order = candidate.order;
  order.source = {.path = candidate.load.artifact};
  order.routes = {{step}};
  return order;
}

}  // namespace

std::vector<OperatorTime> profile_of(Job& job, const Candidate& candidate) {
  const Order order = order_on_artifact(candidate, candidate.backend->manifest.profile_step,
                                        "profiler that bakeoff can read");
  return study(job, candidate, order, {0}, [](const Json& json, const fs::path& /*file*/) {
    std::vector<OperatorTime> operators;
    for (const Json& entry : json) {
      const auto seconds = entry.at("seconds").get<std::vector<double>>();
      operators.push_back({entry.at("name"), entry.at("op"), entry.at("role"), entry.at("precision"),
                           seconds.empty() ? 0 : median(seconds), entry.at("undelegated")});
    }
    return operators;
  });
}

Trace trace_of(Job& job, const Candidate& candidate, const std::vector<std::size_t>& calls) {
  const Order order =
      order_on_artifact(candidate, candidate.backend->manifest.trace_step, "way to show its inner tensors");
  return study(job, candidate, order, calls, [](const Json& json, const fs::path& file) {
    const std::string bytes = read_text(fs::path(file).replace_extension(".bin")).value_or("");
    std::string_view rest = bytes;
    const auto take = [&](std::size_t count) {
      if (count > rest.size() / sizeof(float)) throw Error("its values are cut off");
      std::vector<float> values(count);
      std::ranges::copy(rest.substr(0, count * sizeof(float)), reinterpret_cast<char*>(values.data()));
      rest.remove_prefix(count * sizeof(float));
      return values;
    };
    Trace trace{.plain = take(json.at("plain")), .exposed = take(json.at("exposed"))};
    for (const Json& entry : json.at("tensors")) {
      trace.tensors.push_back({entry.at("names"), entry.at("layer"), entry.at("op"), entry.at("inputs"),
                               entry.at("shape"), take(entry.at("count")), entry.at("peak"),
                               entry.at("finite")});
    }
    return trace;
  });
}

Roofline roofline_of(Job& job, const Candidate& of_first_source) {
  const Source& source = job.sources.front();
  Routes counters;
  for (const Manifest& manifest : job.catalog.manifests()) {
    for (const Format& format : manifest.formats) {
      if (!format.count_step.empty()) counters[format.name] = {{format.count_step}};
    }
  }
  Order order = of_first_source.order;
  order.clients.candidate = nullptr;
  order.routes = routes_between(source.format, counters, job.catalog.manifests());
  if (order.routes.empty())
    throw Fault{Status::unsupported, "explain",
                fmt::format("nothing counts the arithmetic of {} sources", source.format)};
  Roofline roofline = study(job, of_first_source, order, {0}, [](const Json& json, const fs::path& /*file*/) {
    return Roofline{json.at("flops"), json.at("bytes")};
  });
  for (const int threads : job.settings.threads) {
    if (std::ranges::count(roofline.peaks, threads, &Peak::threads) == 0)
      roofline.peaks.push_back(measure_peaks(job, threads, {roofline.bytes}).front());
  }
  return roofline;
}

}  // namespace bakeoff
