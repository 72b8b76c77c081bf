#include "engine/convert.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "engine/routes.hpp"

namespace bakeoff {
namespace {

/// An exporter holds its framework, and several copies of the weights.
constexpr std::uint64_t step_base_bytes = 1'500'000'000;
constexpr std::uint64_t step_bytes_per_source_byte = 8;

bool is_code(const fs::path& path) {
  const auto extension = path.extension();
  return extension == ".py" || extension == ".cpp" || extension == ".hpp" || extension == ".h";
}

/// Such a step may choose its kernels by timing them, so only one runs at a time.
bool takes_device(const Step& step, const StepNeeds& needs) {
  return step.is_for_hardware() && needs.options.contains("hardware") &&
         !needs.options.at("hardware").empty();
}

class Converter {
 public:
  Converter(Context& context, const Catalog& catalog, double step_limit_s, double total_limit_s)
      : context_(context),
        catalog_(catalog),
        cache_(context.cache / "artifacts", context.hashes),
        step_limit_s_(step_limit_s),
        deadline_(context.supervisor, total_limit_s) {}

  std::vector<Converted> make(const std::vector<Order>& orders) {
    std::uint64_t largest = 0;
    for (const Order& order : orders) largest = std::max(largest, order.source.bytes);
    const std::uint64_t fit = context_.probe.available_bytes().value_or(0) /
                              (step_base_bytes + step_bytes_per_source_byte * largest);
    slots_ = static_cast<std::size_t>(
        std::clamp<std::uint64_t>(fit, 1, static_cast<std::uint64_t>(context_.machine.usable_cpus)));

    for (;;) {
      std::vector<Converted> results;
      for (const Order& order : orders) {
        if (auto result = advance(order)) results.push_back(std::move(*result));
      }
      if (results.size() == orders.size()) return results;
      collect_one();
    }
  }

 private:
  /// Follows the order as far as finished steps allow, and starts the next step if there is room.
  std::optional<Converted> advance(const Order& order) {
    std::optional<Fault> first_fault;
    for (const Route& route : order.routes) {
      auto result = follow(order, route);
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

  std::optional<Converted> follow(const Order& order, const Route& route) {
    Artifact artifact = order.source;
    std::string relay_key = artifact.key;
    for (const auto& name : route) {
      const Step& step = catalog_.step(name);
      const std::string request = step_request(step, order.needs);
      const Python& python = catalog_.python_for(step, order.clients);
      std::string key = Fingerprint().add(identity(step, python)).add(artifact.key).add(request).hex();
      if (order.relay != nullptr) {
        relay_key = relay_key_of(step, order.needs, relay_key);
        if (order.relay->is_received) take_received(order, step, relay_key, artifact, key);
      }
      if (order.is_disposable && &name == &route.back()) disposable_.insert(key);
      if (!done_.contains(key) && !running_.contains(key))
        begin(key, step, python, artifact.path, order.needs);
      if (!done_.contains(key)) return std::nullopt;
      if (order.relay != nullptr && !order.relay->is_received)
        order.relay->steps[relay_key] = {name, done_[key]};
      if (std::holds_alternative<Fault>(done_[key])) return done_[key];

      const Artifact& made = std::get<Artifact>(done_[key]);
      artifact.path = made.path;
      artifact.key = key;
      artifact.bytes = made.bytes;
      artifact.convert_s += made.convert_s;
      artifact.cached = artifact.cached && made.cached;
      artifact.is_faithful = artifact.is_faithful && step.is_faithful;
      artifact.route.push_back(name);
      artifact.notes.insert(artifact.notes.end(), made.notes.begin(), made.notes.end());
      for (const auto& [fact, value] : made.facts) artifact.facts[fact] = value;
    }
    if (artifact.path.empty() && !route.empty())
      return Fault{Status::unavailable, "convert", "this conversion was not sent"};
    return artifact;
  }

  /// Samples stay out of it, since generated ones may differ in their last bit between machines.
  static std::string relay_key_of(const Step& step, StepNeeds needs, const std::string& before) {
    needs.samples = {};
    return Fingerprint().add(step.name).add(before).add(step_request(step, needs)).hex();
  }

  /// Settles the step, under a new key, if it was sent or cannot run here.
  void take_received(const Order& order, const Step& step, const std::string& relay_key,
                     const Artifact& input, std::string& key) {
    if (const auto sent = order.relay->steps.find(relay_key); sent != order.relay->steps.end()) {
      const auto* made = std::get_if<Artifact>(&sent->second.result);
      key = made != nullptr ? made->key : relay_key;
      done_[key] = sent->second.result;
    } else if (auto missing = catalog_.missing_for(Route{step.name}, order.clients);
               !missing.empty() || input.path.empty()) {
      done_[key] = Fault{Status::unavailable, "convert",
                         missing.empty() ? step.label + ": what it starts from was not sent" : missing};
    }
  }

  void begin(const std::string& key, const Step& step, const Python& python, const fs::path& input,
             const StepNeeds& needs) {
    if (auto cached = disposable_.contains(key) ? std::nullopt : cache_.find(key)) {
      done_[key] = std::move(*cached);
    } else if (deadline_.remaining_s() <= 0) {
      done_[key] = Fault{Status::timeout, "convert", step.label + ": not begun within --time-limit"};
    } else if (running_.size() < slots_ && !(takes_device(step, needs) && running_.contains(on_device_))) {
      if (takes_device(step, needs)) on_device_ = key;
      context_.progress.begin(last_begun_ = step.label);
      running_.try_emplace(key, context_, python, step, input, needs,
                           std::min(step_limit_s_, deadline_.remaining_s()));
    }
  }

  void collect_one() {
    for (;; context_.supervisor.wait(-1, 0, 1)) {
      std::vector<std::string> states;
      states.reserve(running_.size());
      for (const auto& entry : running_) states.push_back(entry.second.state());
      context_.progress.detail(states.size() > 1 || states.at(0) != last_begun_ ? join(states, "; ") : "");
      const auto over = std::ranges::find_if(running_, [](auto& entry) { return entry.second.is_over(); });
      if (over == running_.end()) continue;
      try {
        Artifact made = over->second.finish();
        made.key = over->first;
        done_[made.key] = disposable_.contains(made.key) ? made : cache_.store(made);
      } catch (const Fault& fault) {
        done_[over->first] = fault;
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
    parts.add(step.name).add(context_.machine.cpu).add(join(context_.machine.instruction_sets));
    for (const auto& folder : {step.script.parent_path(), context_.home, context_.home / "sources",
                               context_.home / "include/bakeoff"}) {
      parts.add(context_.hashes.of_folder(folder, is_code));
    }
    // The path has the version in it, and a compiled adapter is tied to the place of its libraries.
    for (const auto& name : step.needs) parts.add(python.package(name).value_or(Package{}).metadata.string());
    return identity = parts.hex();
  }

  Context& context_;
  const Catalog& catalog_;
  ArtifactCache cache_;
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

std::vector<Converted> convert(Context& context, const Catalog& catalog, const std::vector<Order>& orders,
                               double step_limit_s, double total_limit_s) {
  return Converter(context, catalog, step_limit_s, total_limit_s).make(orders);
}

}  // namespace bakeoff
