#include "pipeline/convert/convert.hpp"

#include <algorithm>
#include <set>

#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "pipeline/catalog/routes.hpp"

namespace bakeoff {
namespace {

/// An exporter holds its framework, and several copies of the weights.
constexpr std::uint64_t step_base_bytes = 1'500'000'000;
constexpr std::uint64_t step_bytes_per_source_byte = 8;

bool is_code(const fs::path& path) {
  const auto extension = path.extension();
  return extension == ".py" || extension == ".cpp" || extension == ".hpp" || extension == ".h";
}

/// Such a step may choose its kernels by timing them, and a GPU may admit one process, so only one runs at a
/// time.
bool takes_device(const Step& step, const StepNeeds& needs) {
  return (step.is_for_hardware() || contains(step.options, "device")) && needs.options.contains("hardware") &&
         !needs.options.at("hardware").empty();
}

class Converter {
 public:
  Converter(Engine& engine, const FileWatch& files, double step_limit_s, const Deadline& deadline)
      : engine_(engine), files_(files), step_limit_s_(step_limit_s), deadline_(deadline) {}

  std::vector<Converted> make(const std::vector<Conversion>& conversions) {
    std::uint64_t largest = 0;
    for (const Conversion& conversion : conversions) largest = std::max(largest, conversion.source.bytes);
    const std::uint64_t fit =
        std::min(engine_.probe.available_bytes().value_or(0), engine_.supervisor.memory_limit.bytes) /
        (step_base_bytes + step_bytes_per_source_byte * largest);
    slots_ = static_cast<std::size_t>(
        std::clamp<std::uint64_t>(fit, 1, static_cast<std::uint64_t>(engine_.machine.usable_cpus)));

    for (;;) {
      std::vector<Converted> results;
      for (const Conversion& conversion : conversions) {
        if (auto result = advance(conversion)) results.push_back(std::move(*result));
      }
      if (results.size() == conversions.size()) return results;
      collect_one();
    }
  }

 private:
  /// Follows the conversion as far as finished steps allow, and starts the next step if there is room.
  std::optional<Converted> advance(const Conversion& conversion) {
    std::optional<Fault> first_fault;
    for (const Route& route : conversion.routes) {
      auto result = follow(conversion, route);
      if (!result) return std::nullopt;
      if (auto* artifact = std::get_if<Artifact>(&*result)) {
        if (first_fault)
          artifact->notes.push_back(fmt::format("took a fallback route ({}), because the first failed: {}",
                                                format_route(route), one_line(first_fault->reason, 200)));
        return result;
      }
      if (!first_fault) first_fault = std::get<Fault>(*result);
    }
    return first_fault.value();
  }

  std::optional<Converted> follow(const Conversion& conversion, const Route& route) {
    Artifact artifact = conversion.source;
    std::string sent_key = artifact.key;
    // A step that fixes the shapes may rely on those before it to have done so.
    StepNeeds needs = conversion.needs;
    if (!keeps_open(engine_.catalog, route)) needs.inputs = at_exact_shapes(needs.inputs);
    for (const auto& name : route) {
      const Step& step = engine_.catalog.step(name);
      const std::string request = step_request(step, needs);
      const Python& python = engine_.catalog.python_for(step, conversion.clients);
      std::string key = Fingerprint().add(identity(step, python)).add(artifact.key).add(request).hex();
      sent_key = sent_key_of(step, needs, sent_key);
      if (conversion.received != nullptr) take_received(conversion, step, sent_key, artifact, key);
      if (conversion.is_disposable && &name == &route.back()) disposable_.insert(key);
      if (!done_.contains(key) && !running_.contains(key)) begin(key, step, python, artifact.path, needs);
      if (!done_.contains(key)) return std::nullopt;
      if (conversion.collected != nullptr) (*conversion.collected)[sent_key] = {name, done_[key]};
      if (std::holds_alternative<Fault>(done_[key])) return done_[key];

      const Artifact& made = std::get<Artifact>(done_[key]);
      artifact.path = made.path;
      artifact.key = key;
      artifact.bytes = made.bytes;
      artifact.convert_s += made.convert_s;
      artifact.cached = artifact.cached && made.cached;
      artifact.is_faithful = artifact.is_faithful && step.is_faithful;
      artifact.route.push_back(name);
      append(artifact.notes, made.notes);
      for (const auto& [fact, value] : made.facts) artifact.facts[fact] = value;
    }
    if (artifact.path.empty() && !route.empty())
      return Fault{Status::unavailable, "convert", "this conversion was not sent"};
    return artifact;
  }

  /// Samples stay out of it, since generated ones may differ in their last bit between machines.
  static std::string sent_key_of(const Step& step, StepNeeds needs, const std::string& before) {
    needs.samples = {};
    return Fingerprint().add(step.name).add(before).add(step_request(step, needs)).hex();
  }

  /// Settles the step, under a new key, if it was sent or cannot run here.
  void take_received(const Conversion& conversion, const Step& step, const std::string& sent_key,
                     const Artifact& input, std::string& key) {
    if (const auto sent = conversion.received->find(sent_key); sent != conversion.received->end()) {
      const auto* made = std::get_if<Artifact>(&sent->second.result);
      key = made != nullptr ? made->key : sent_key;
      done_[key] = sent->second.result;
    } else if (auto missing = engine_.catalog.missing_for(Route{step.name}, conversion.clients);
               !missing.empty() || input.path.empty()) {
      done_[key] = Fault{Status::unavailable, "convert",
                         missing.empty() ? step.label + ": what it starts from was not sent" : missing};
    }
  }

  void begin(const std::string& key, const Step& step, const Python& python, const fs::path& input,
             const StepNeeds& needs) {
    if (auto cached = disposable_.contains(key) ? std::nullopt : find_artifact(engine_, key)) {
      done_[key] = std::move(*cached);
    } else if (deadline_.remaining_s() <= 0) {
      done_[key] = Fault{Status::timeout, "convert", step.label + ": not begun within --time-limit"};
    } else if (running_.size() < slots_ && !(takes_device(step, needs) && running_.contains(on_device_))) {
      if (takes_device(step, needs)) on_device_ = key;
      engine_.progress.begin(last_begun_ = step.label);
      running_.try_emplace(key, engine_, python, step, input, needs,
                           std::min(step_limit_s_, deadline_.remaining_s()));
    }
  }

  void collect_one() {
    for (;; engine_.supervisor.wait(-1, 0, 1)) {
      const auto states = mapped(running_, [&](const auto& entry) { return entry.second.state(); });
      engine_.progress.detail(states.size() > 1 || states.at(0) != last_begun_ ? join(states, "; ") : "");
      const auto over = std::ranges::find_if(running_, [](auto& entry) { return entry.second.is_over(); });
      if (over == running_.end()) continue;
      files_.require_unchanged();  // Its key is of what they held when the run began.
      try {
        Artifact made = over->second.finish();
        made.key = over->first;
        done_[made.key] = disposable_.contains(made.key) ? made : store_artifact(engine_, made);
      } catch (const Fault& fault) {
        // A step that was ended for want of memory may fit when it runs alone.
        if (over->second.was_too_large() && slots_ > 1) {
          slots_ = 1;
        } else {
          done_[over->first] = fault;
        }
      } catch (const std::exception& error) {
        done_[over->first] = Fault{Status::failed, "convert", error.what()};
      }
      running_.erase(over);
      return;
    }
  }

  /// Everything besides its input and request that can change what a step makes.
  const std::string& identity(const Step& step, const Python& python) {
    std::string& identity = identities_[{step.name, &python}];
    if (!identity.empty()) return identity;
    Fingerprint parts;
    parts.add(step.name).add(engine_.machine.cpu).add(join(engine_.machine.instruction_sets));
    for (const auto& folder : {step.script.parent_path(), engine_.home, engine_.home / "sources",
                               engine_.home / "include/bakeoff"})
      parts.add(engine_.hashes.of_folder(folder, is_code));
    parts.add(engine_.hashes.of_folder(
        engine_.home / "sdk", [](const fs::path& path) { return path.filename() != "__pycache__"; }));
    // The path has the version in it, and a compiled adapter is tied to the place of its libraries.
    for (const auto& name : step.needs) parts.add(python.package(name).value_or(Package{}).metadata.string());
    return identity = parts.hex();
  }

  Engine& engine_;
  const FileWatch& files_;
  double step_limit_s_;
  Deadline deadline_;
  std::size_t slots_ = 1;
  std::string last_begun_;
  std::string on_device_;  ///< The key of the last step that took the device.
  std::map<std::pair<std::string, const Python*>, std::string> identities_;
  std::map<std::string, RunningStep> running_;
  std::map<std::string, Converted> done_;
  std::set<std::string> disposable_;
};

}  // namespace

std::vector<Converted> convert(Engine& engine, const std::vector<Conversion>& conversions,
                               const FileWatch& files, double step_limit_s, const Deadline& deadline) {
  return Converter(engine, files, step_limit_s, deadline).make(conversions);
}

}  // namespace bakeoff
