#include "tune/space.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/field.hpp"

namespace bakeoff {
namespace {

/// The list that the user gave; else 1, half and all of `most`, and the powers of two between.
std::vector<int> counts_to_try(const std::vector<int>& given, bool is_given, int most) {
  if (is_given) return given;
  std::vector<int> counts{most};
  for (int count = 1; count<most; count *= most> 8 ? 4 : 2) counts.push_back(count);
  if (most > 1 && std::ranges::count(counts, most / 2) == 0) counts.push_back(most / 2);
  return counts;
}

}  // namespace

Space::Space(Job& job, const std::string& host) : job_(job) {
  const Source& source = job.sources.front();
  std::vector<std::string> left_out, all_left_out, passed_over;
  const auto quick = field_for(job.catalog, source, {}, job.settings.devices, left_out);
  const auto all = field_for(job.catalog, source, {BackendChoice{}}, job.settings.devices, all_left_out);
  for (const BackendChoice& choice : job.named) {
    if (choice.backend != nullptr) admit(choice, host, true);
  }
  const bool wants_all = std::ranges::count(job.named, nullptr, &BackendChoice::backend) > 0;
  const auto named = static_cast<std::ptrdiff_t>(contenders_.size());
  for (const BackendChoice& choice : all) {
    const Manifest& manifest = choice.backend->manifest;
    if (!manifest.shipping || (!job.named.empty() && !wants_all)) continue;
    if (wants_all || manifest.shipping->joins ||
        std::ranges::count(quick, choice.backend, &BackendChoice::backend) > 0) {
      admit(choice, host, false);
    } else {
      passed_over.push_back(manifest.name);
    }
  }
  std::stable_partition(contenders_.begin() + named, contenders_.end(), [&](const BackendChoice& contender) {
    return source.reference.backend != nullptr &&
           &contender.backend->manifest == &source.reference.backend->manifest;
  });
  if (contenders_.empty()) {
    throw InputError("no installed backend{} can make a bundle of {}; see `bakeoff doctor`",
                     host.empty() ? "" : " with a " + host + " host", source.path);
  }
  for (const auto& precision : job.settings.precisions) {
    if (std::ranges::count(starts(0), precision, &Entry::precision) == 0)
      throw InputError("none of the backends that are tuned here runs {} on {}", precision,
                       job.settings.devices.empty() ? "cpu" : join(job.settings.devices, " or "));
  }
  for (const auto& note : wants_all           ? all_left_out
                          : job.named.empty() ? left_out
                                              : std::vector<std::string>{}) {
    if (note.find(" was left out: ") != std::string::npos) add_once(job.head.notes, note);
  }
  if (!passed_over.empty())
    add_once(job.head.notes,
             fmt::format("Left out to keep the search quick: {}. --backend all tunes them too.",
                         list_in_words(passed_over)));
  if (host.empty() && contenders_.front().backend->adapter.host == "python")
    add_once(job.head.notes, "Calls were timed from Python. For an application in C++, give --host native.");
}

/// The host is the same throughout, so it is left out of the options that rows are named by.
BackendChoice Space::choose(const Manifest& manifest, Settings options, const std::string& host) const {
  for (const auto& [key, value] : manifest.shipping->options) {
    const auto option = std::ranges::find(manifest.options, key, &Option::name);
    if (option == manifest.options.end() || option->host.empty() || option->host == host)
      options.emplace(key, value);
  }
  options["host"] = host;
  BackendChoice choice = parse_choice(job_.catalog, with_options(manifest.name, options));
  choice.options.erase("host");
  return choice;
}

void Space::admit(const BackendChoice& choice, const std::string& host, bool is_named) {
  const Manifest& manifest = choice.backend->manifest;
  if (!manifest.shipping)
    throw InputError("{} cannot be tuned, since it has no file that runs without the source's code",
                     manifest.name);
  Settings options = choice.options;
  std::vector<std::string> hosts{"python", "native"};
  if (options.contains("host")) {
    hosts = {options["host"]};
  } else if (!host.empty()) {
    hosts = {host};
  }
  std::erase_if(hosts, [&](const std::string& name) {
    return std::ranges::count(manifest.adapters, name, &Adapter::host) == 0;
  });
  if (hosts.empty() && is_named) throw InputError("{} has no {} host", manifest.name, host);
  for (const auto& name : hosts) {
    BackendChoice hosted = choose(manifest, options, name);
    if (!hosted.backend->missing.empty() && &name != &hosts.back()) continue;
    if (choice.options.contains("host")) hosted.options["host"] = name;
    contenders_.push_back(hosted);
    return;
  }
}

std::vector<Entry> Space::starts(std::size_t workload) const {
  const RunSettings& settings = job_.settings;
  std::vector<Entry> entries;
  for (const auto& precision : settings.precisions) {
    for (const BackendChoice& contender : contenders_) {
      const Manifest& manifest = contender.backend->manifest;
      for (const auto& device : manifest.devices_for(settings.devices)) {
        if (std::ranges::count(manifest.precisions_for(device), precision) == 0) continue;
        entries.push_back({contender,
                           precision,
                           device,
                           std::ranges::max(settings.threads),
                           job_.asked.concurrencies.empty() ? 1 : settings.concurrencies.front(),
                           {},
                           0,
                           workload});
      }
    }
  }
  return entries;
}

void Space::add_option_changes(const Entry& entry, std::vector<Change>& changes) const {
  const Backend& backend = *entry.choice.backend;
  const Manifest& manifest = backend.manifest;
  const Source& source = job_.sources.front();
  // What is set was either fixed by the user or chosen already.
  const auto offer = [&](const std::string& key, const std::string& value, Change::Kind kind) {
    if (entry.choice.options.contains(key)) return;
    Entry changed = entry;
    changed.choice.options[key] = value;
    changes.push_back({key, key + "=" + value, kind, changed});
  };
  for (const auto& step : manifest.shipping->steps) {
    const auto routes = routes_through(job_.catalog, backend, source, entry.precision, step);
    if (!routes.empty() &&
        routes.front() != usable_routes(job_.catalog, backend, source, entry.precision).front())
      offer("route", step, Change::Kind::conversion);
  }
  for (const Option& option : manifest.options) {
    if ((!option.host.empty() && option.host != backend.adapter.host) ||
        (!option.device.empty() && option.device != entry.device) ||
        (option.is_for_converting && !is_read(job_.catalog, backend, source, entry.precision, option.name)))
      continue;
    for (const auto& value : option.tuned)
      offer(option.name, value, option.is_for_converting ? Change::Kind::conversion : Change::Kind::runtime);
  }
}

std::vector<Change> Space::changes(const Entry& entry, const std::vector<std::size_t>& workloads) const {
  std::vector<Change> changes;
  const RunSettings& settings = job_.settings;
  const int most = std::ranges::max(settings.threads);
  for (const int threads : counts_to_try(settings.threads, !job_.asked.threads.empty(), most)) {
    if (threads == entry.threads || threads < std::min(entry.concurrency, most)) continue;
    changes.push_back(
        {"threads", count_of(static_cast<std::uint64_t>(threads), "thread"), Change::Kind::load, entry});
    changes.back().entry.threads = threads;
  }
  if (settings.scenario.is_concurrent() && entry.choice.backend->manifest.concurrency != Concurrency::none) {
    for (const int calls : counts_to_try(settings.concurrencies, !job_.asked.concurrencies.empty(), most)) {
      if (calls == entry.concurrency) continue;
      changes.push_back({"concurrency", fmt::format("{} at once", calls), Change::Kind::load, entry});
      changes.back().entry.concurrency = calls;
      changes.back().entry.threads = most;
    }
  }
  for (const std::size_t workload : workloads) {
    if (workload == entry.workload) continue;
    changes.push_back(
        {"batch", fmt::format("batch {}", job_.inputs.workloads[workload].batch), Change::Kind::load, entry});
    changes.back().entry.workload = workload;
  }
  add_option_changes(entry, changes);
  return changes;
}

std::string Space::name_of(const Entry& entry) const {
  std::vector<std::string> parts{entry.precision,
                                 count_of(static_cast<std::uint64_t>(entry.threads), "thread")};
  if (entry.device != "cpu") parts.push_back(entry.device);
  if (job_.settings.scenario.is_concurrent()) parts.push_back(fmt::format("{} at once", entry.concurrency));
  if (job_.settings.scenario.picks_batch)
    parts.push_back(fmt::format("batch {}", job_.inputs.workloads[entry.workload].batch));
  return fmt::format("{} ({})", format_choice(entry.choice), join(parts));
}

}  // namespace bakeoff
