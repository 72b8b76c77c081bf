#include "pipeline/race/racer.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/gpus.hpp"
#include "pipeline/catalog/routes.hpp"

namespace bakeoff {

std::optional<std::string> Racer::take(StringMap& facts, const std::string& key) {
  auto node = facts.extract(key);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

Racer::Racer(WorkloadContext& workload, Candidate& candidate)
    : workload_(workload),
      engine_(workload.launcher.engine),
      candidate_(candidate),
      row_(candidate.row),
      log_(engine_.scratch.fresh("-" + row_.backend + ".log")) {}

void Racer::attempt(const std::function<void()>& action) {
  if (!can_run()) return;
  try {
    action();
    return;
  } catch (const Fault& fault) {
    fault.mark(row_);
  } catch (const std::exception& error) {
    Fault{Status::failed, "start", error.what()}.mark(row_);
  }
  row_.slices.clear();
  worker_.reset();
}

/// A runtime that is wrong on the user's own file is a finding, which a copy must not hide. Nor is rounding a
/// slip that another route would avoid.
bool Racer::may_be_misconverted() const {
  return row_.status == Status::mismatch && !row_.setup.route.empty() &&
         !candidate_.conversion.routes.empty() &&
         (!candidate_.is_lowered() ||
          std::ranges::any_of(row_.agreement->outputs, &OutputAgreement::is_misshapen));
}

void Racer::qualify() {
  const Row untried = row_;
  std::optional<Candidate> first;  // It is set once the first route has failed.
  std::string last_word;
  const auto obstacle = workload_.launcher.try_routes(candidate_, [&] {
    first_launch();
    if (first) {
      if (row_.status == Status::mismatch) last_word = "ran a copy made by another route, but " + row_.reason;
      if (row_.status == Status::ok || row_.status == Status::timeout) return true;
    } else {
      if (!may_be_misconverted() && !may_be_the_files_fault(row_.status)) return true;
      if (row_.stage != "load" && row_.stage != "check") return true;
      first = candidate_;
    }
    worker_.reset();
    row_ = untried;
    return false;
  });
  if (!first) return;

  const bool was_wrong = first->row.status == Status::mismatch;
  if (!obstacle && row_.status == Status::ok) {
    row_.notes.insert(
        row_.notes.begin(),
        fmt::format("{} {}, so it took the route {}: {}", was_wrong ? "was wrong after" : "could not run",
                    untried.setup.route.empty() ? "the file as it is" : "its first conversion",
                    format_route(row_.setup.route), abridged(first->row.reason, 200)));
    row_.add_caution(row_.notes.front());
    return;
  }
  if (last_word.empty() && obstacle && !obstacle->empty())
    last_word = "no other route could be tried: " + abridged(*obstacle, 200);
  candidate_ = *first;
  if (was_wrong) {  // It is still timed, for information.
    row_ = untried;
    first_launch();
  }
  if (!last_word.empty()) row_.notes.push_back(last_word);
}

void Racer::first_launch() {
  attempt([&] {
    worker_.reset();
    const auto gpus = row_.device == "cpu" ? std::vector<Gpu>{} : read_gpus();
    const Stopwatch watch = engine_.stopwatch();
    worker_.emplace(engine_, candidate_, workload_.launcher.settings.timeout_s, log_).collect();
    row_.setup.start_s = watch.seconds();
    const Reply loaded = worker_->ask("load", candidate_.load).body;
    row_.setup.load_s = loaded.seconds;
    row_.stage_names = loaded.stage_names;
    read_back(loaded.facts);
    const double unrepeated_s = check_first();
    first_launch_s_ = watch.seconds() - unrepeated_s;
    if (row_.on_device) weigh_on_device(gpus);
  });
}

void Racer::read_back(StringMap facts) {
  Effective& effective = row_.effective;
  effective.device = take(facts, "device");
  // An adapter knows only its setting. The step that lowered the model saw what runs.
  effective.precision = take(row_.facts, "precision");
  if (!effective.precision) effective.precision = take(facts, "precision");
  if (const auto threads = parse_integer(take(facts, "threads").value_or("")))
    effective.threads = static_cast<int>(*threads) * (candidate_.load.shares ? 1 : row_.concurrency);
  keep_facts(facts);
  if (effective.device.value_or(row_.device) != row_.device) {
    throw Fault{
        Status::unavailable, "load",
        fmt::format("{} was asked for, and the runtime fell back to {}", row_.device, *effective.device)};
  }
  if (row_.device != "cpu") {
    if (!effective.device)
      throw Fault{Status::unavailable, "load",
                  fmt::format("the runtime does not say that it runs on {}", row_.device)};
    meet_device(facts);
  }
  if (effective.precision != row_.precision && row_.precision != "fp32" && !row_.precision.empty() &&
      !row_.computed) {
    throw Fault{Status::unsupported, "load",
                fmt::format("{} was asked for, and the runtime {}", row_.precision,
                            effective.precision ? "computes in " + *effective.precision
                                                : "does not say that it uses it")};
  }
  if (effective.precision.value_or(row_.precision) != row_.precision && !row_.computed) {
    row_.add_caution(
        fmt::format("computes in {}, although {} was asked for", *effective.precision, row_.precision));
  }
  if (effective.threads.value_or(row_.threads) != row_.threads && row_.concurrency <= row_.threads) {
    row_.notes.push_back(
        fmt::format("uses {} of the {} threads asked for", *effective.threads, row_.threads));
  }
}

void Racer::keep_facts(StringMap facts) {
  for (const char* setting : {"device", "precision", "threads", "hardware", "uuid", "software", "placements"})
    facts.erase(setting);
  for (const auto& note : split(take(facts, "notes").value_or(""), '\n')) {
    if (!note.empty()) add_once(row_.notes, note);
  }
  for (const auto& [name, value] : facts) row_.facts[name] = value;
  if (auto computed = take(row_.facts, "computed")) row_.computed = std::move(computed);
}

void Racer::judge(const std::string& stage, const std::string& lead_in) {
  // A later call cannot redeem a candidate by enlarging the scale.
  if (row_.status == Status::mismatch) return;
  row_.agreement = agreement();
  if (row_.agreement->verdict != Verdict::fail) return;
  std::string reason = lead_in + row_.agreement->reason;
  if (stage == "recheck" && lead_in.empty())
    reason = "right at first, but after repeated calls " + reason +
             "; it may overwrite its inputs or keep state" +
             (row_.concurrency > 1 ? ", or calls at once may disturb each other" : "");
  Fault{Status::mismatch, stage, reason, engine_.keep_log(log_, reason)}.mark(row_);
}

void Racer::begin_launch() {
  attempt([&] {
    worker_.emplace(engine_, candidate_, workload_.launcher.settings.timeout_s, log_)
        .post("load", candidate_.load);
  });
}

void Racer::await_load() {
  attempt([&] { worker_->collect(); });
}

void Racer::get_ready() {
  attempt([&] {
    has_timed_ = false;
    check_again();
  });
}

std::optional<Slice> Racer::slice(std::size_t turn, int cpu, std::uint64_t seed, double lead_in_s) {
  std::optional<Slice> slice;
  attempt([&] {
    const double start_s = engine_.watch.seconds();
    slice = begin_slice(turn, cpu, seed, lead_in_s);
    has_timed_ = true;
    slice->start_s = start_s;
    slice->wall_s = engine_.watch.seconds() - start_s;
    if (row_.on_device) leave_device(*slice);
  });
  return slice;
}

void Racer::become_reference(Reference own) {
  own.name = row_.name;
  workload_.checks.reference = std::make_shared<const Reference>(std::move(own));
  is_reference_ = true;
}

void Racer::finish() {
  attempt([&] {
    if (!worker_ || !std::exchange(has_timed_, false)) return;
    check_last();
    row_.peak_bytes = std::max(row_.peak_bytes.value_or(0), worker_->peak_bytes());
    if (const auto violation = take(row_.facts, "violation"); violation && row_.status == Status::ok) {
      row_.agreement->verdict = Verdict::fail;
      row_.agreement->reason = *violation;
      Fault{Status::mismatch, "recheck", *violation}.mark(row_);
    }
    judge("recheck");
  });
  dismiss();
}

void Racer::dismiss() {
  attempt([&] {
    if (worker_ && candidate_.tears_down) worker_->ask("tear-down", UnloadRequest{});
  });
  worker_.reset();
}

void Racer::meet_device(StringMap& facts) {
  DeviceUse& use = row_.on_device.emplace(DeviceUse{.hardware = facts["hardware"], .uuid = facts["uuid"]});
  use.is_software = facts["software"] == "yes";
  if (use.is_software) {
    row_.name += " (software)";
    row_.effective.device = row_.device_label();
  }
  placements_.clear();
  const auto offered = split(facts["placements"], ',');
  for (const TensorPlace placement : {TensorPlace::pinned, TensorPlace::resident}) {
    if (contains(offered, placement_names.at(static_cast<std::size_t>(placement))))
      placements_.push_back(placement);
  }
}

double Racer::warming_s() const {
  return row_.on_device ? engine_.devices.warming_s(row_.device, workload_.device_warm_s) : 0;
}

/// What the free memory has shrunk by is the row's own only if no other program uses the GPU.
void Racer::weigh_on_device(const std::vector<Gpu>& before) {
  DeviceUse& use = row_.on_device.value();
  const Gpu then = gpu_among(before, use.uuid), now = gpu_among(read_gpus(), use.uuid);
  if (!then.free_bytes || !now.free_bytes || *then.free_bytes < *now.free_bytes) return;
  device_bytes_ = *then.free_bytes - *now.free_bytes;
  if (gpu_among(engine_.devices.at_start(), use.uuid).processes.value_or(0) == 0 &&
      now.processes.value_or(0) <= then.processes.value_or(0) + 1)
    use.memory_bytes = device_bytes_;
}

void Racer::leave_device(Slice& slice) {
  engine_.devices.note_busy(row_.device);
  auto gpu = row_.on_device.value().uuid.empty() ? std::nullopt : read_gpu_clock(row_.on_device->uuid);
  if (!gpu) return;
  if (!slice.on_device) slice.on_device.emplace();
  slice.on_device->clock_mhz = gpu->clock_mhz;
  slice.on_device->throttles = std::move(gpu->throttles);
}

}  // namespace bakeoff
