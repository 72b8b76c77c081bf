#include "worker/timing/serve.hpp"

#include <cstdio>
#include <optional>

#include <unistd.h>
#include <numeric>
#include "base/core/error.hpp"
#include "base/core/stopwatch.hpp"
#include "base/os/process.hpp"
#include "worker/timing/lanes.hpp"
#include "worker/timing/preemption.hpp"
#include "worker/timing/traffic.hpp"

namespace bakeoff {
namespace {

constexpr std::uint32_t oldest_adapter_version = 2;

/// The timed calls are the last; those before them warmed the worker.
std::map<std::string, std::vector<std::int64_t>> stages_of(const LoadedModel& model, std::size_t samples,
                                                           std::size_t group) {
  std::map<std::string, std::vector<std::int64_t>> stages;
  if (model.laps().empty()) return stages;
  const auto laps = std::span(model.laps()).last(samples * group);
  const auto stage_names = model.stage_names();
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
    auto& times_ns = stages[stage_names[stage]];
    times_ns.resize(samples);
    for (std::size_t call = 0; call < laps.size(); ++call)
      times_ns[call / group] += std::max<std::int64_t>(1, std::llround(laps[call][stage] * 1e9));
  }
  return stages;
}

double sum_s(const std::vector<std::int64_t>& times_ns) {
  return static_cast<double>(std::reduce(times_ns.begin(), times_ns.end())) * 1e-9;
}

class Server {
 public:
  Server(const OpenAdapter& open_adapter, const ScriptHost& scripts)
      : open_adapter_(open_adapter), scripts_(scripts) {}

  Message<Reply> handle(Message<Request> request) {
    attached_ = std::move(request.tensors);
    Message<Reply> reply;
    try {
      reply = std::visit([this](const auto& body) { return on(body); }, request.body);
    } catch (const AdapterFault& fault) {
      reply.body = {.status = fault.status, .error = fault.message};
    } catch (const std::bad_alloc&) {
      reply.body = {.status = BAKEOFF_FAILED, .error = "out of memory"};
    } catch (const std::exception& fault) {
      reply.body = {.status = BAKEOFF_FAILED, .error = fault.what()};
    }
    if (!std::holds_alternative<SliceRequest>(request.body) &&
        !std::holds_alternative<TrafficRequest>(request.body) &&
        !std::holds_alternative<AnswerManyRequest>(request.body)) {
      reply.body.peak_bytes = process_peak_bytes();
      reply.body.resident = resident_bytes(::getpid());
    }
    return reply;
  }

 private:
  Message<Reply> on(const OpenRequest& request) {
    try {
      if (!request.runtime.empty()) runtime_ = load_library(request.runtime);
      adapter_ = open_adapter_(request.adapter);
    } catch (const Error& error) {
      throw AdapterFault{BAKEOFF_UNAVAILABLE, error.what()};
    }
    if (adapter_ == nullptr) throw AdapterFault{BAKEOFF_UNAVAILABLE, "the adapter needs a newer bakeoff"};
    if (adapter_->version < oldest_adapter_version)
      throw AdapterFault{BAKEOFF_UNAVAILABLE,
                         "the adapter was built with an older adapter.h; build it again"};
    return {};
  }

  std::unique_ptr<Pipeline> pipeline_for(const LoadRequest& load) const {
    if (!load.pipeline) return nullptr;
    if (!load.pipeline->script.empty()) return scripts_.open_pipeline(*load.pipeline, load.threads);
    return std::make_unique<FusedPipeline>(parse_preprocessing(load.pipeline->preprocessing),
                                           load.pipeline->is_reduced ? Decoding::reduced : Decoding::window,
                                           load.threads);
  }

  Message<Reply> on(const LoadRequest& request) {
    on(UnloadRequest{});
    auto pipeline = pipeline_for(request);
    const Stopwatch watch;
    lanes_.emplace(*adapter_, runtime_, request, std::move(pipeline));
    return {{.seconds = watch.seconds(), .facts = model().describe(), .stage_names = model().stage_names()},
            {}};
  }

  Message<Reply> on(const UnloadRequest& /*request*/) {
    timer_.reset();
    lanes_.reset();
    kept_.clear();
    return {};
  }

  Message<Reply> on(const HeadRequest& request) {
    const Decoder own = [head = request.head](std::span<const OutputView> outputs, double min_score) {
      return decode_boxes(head, outputs, min_score);
    };
    model().use_head(request, request.script.empty() ? own : scripts_.open_decoder(request.script));
    return {{.stage_names = model().stage_names()}, {}};
  }

  Message<Reply> on(const AnswerRequest& request) {
    model().set_inputs(attached_);
    const double cpu_s = process_cpu_s();
    const Stopwatch watch;
    model().run();
    last_call_s_ = watch.seconds();
    busy_cpus_ = last_call_s_ > 0.01 ? (process_cpu_s() - cpu_s) / last_call_s_ : 0;
    if (request.keep) kept_.push_back(std::move(attached_));
    return {{.seconds = model().laps().empty() ? last_call_s_ : model().laps().back()[inference_lap],
             .boxes = model().boxes()},
            model().outputs()};
  }

  Message<Reply> on(const AnswerManyRequest& request) {
    Message<Reply> reply{{.calls = request.calls}, {Tensor{.shape = {0}}}};
    Tensor& joined = reply.tensors.front();
    std::vector<std::size_t> offsets(attached_.size());
    for (std::size_t call = 0; call < request.calls; ++call) {
      model().take_inputs(attached_, offsets);
      const Stopwatch watch;
      model().run();
      reply.body.seconds += watch.seconds();
      model().append_output(request.output, joined);
    }
    return reply;
  }

  Message<Reply> on(const FreshRequest& /*request*/) {
    const auto call_ns = [&](const Tensor& input) {
      model().set_inputs({input});
      const std::int64_t start_ns = SystemClock::now_ns();
      model().run();
      return std::max<std::int64_t>(1, SystemClock::now_ns() - start_ns);
    };
    // The adapter makes the fresh arguments now, so that making them chills nothing that the call needs.
    model().set_inputs({attached_.at(1)});
    // What a long call loses by starting cold is small beside it.
    const bool is_short = last_call_s_ < 1e-4;
    for (int call = 0; is_short && call < 8; ++call) call_ns(attached_[0]);
    Reply reply;
    for (int call = 0; call < (last_call_s_ < 1e-2 ? 4 : 2); ++call)
      reply.samples_ns.push_back(call_ns(attached_[1]));
    last_call_s_ = static_cast<double>(reply.samples_ns.back()) * 1e-9;
    return {reply, model().outputs()};
  }

  Message<Reply> on(const WarmUpRequest& request) {
    model().set_inputs(kept_.empty() ? attached_ : kept_.back());
    timer_.emplace(model(), last_call_s_);
    const auto cold_ns = request.rest_s > 0 ? timer_->cold(request.rest_s) : std::vector<std::int64_t>{};
    const TurnWatch watch;
    const WarmUp result = timer_->warm_up(request.cap_s, request.least_s);
    // A call that is longer than the cap is not made again.
    if (const Turn turn = watch.so_far(); result.calls > 0) busy_cpus_ = turn.cpu_s / turn.wall_s;
    for (std::size_t lane = 1; lane < lanes_->size(); ++lane) {
      lanes_->on(lane, [&](LoadedModel& other, std::size_t /*lane*/) {
        other.set_inputs(kept_.at(0));
        other.run();
        Timer(other, result.call_s).warm_up(request.cap_s / static_cast<double>(lanes_->size()));
      });
    }
    return {{.seconds = result.call_s,
             .calls = result.calls,
             .steady = result.steady,
             .samples_ns = cold_ns,
             .busy_cpus = busy_cpus_},
            {}};
  }

  Message<Reply> on(const SliceRequest& request) {
    move_to(request.cpu);

    model().set_inputs(attached_.empty() ? kept_.at(request.inputs) : attached_, request.placement);
    const TurnWatch watch;
    const auto& samples_ns = timer_.value().slice(request.single_calls, request.rewarm_s);
    return {{.seconds = timer_->slice_cpu_s(),
             .calls = timer_->group(),
             .cpu = current_cpu(),
             .samples_ns = samples_ns,
             .stages_ns = stages_of(model(), samples_ns.size(), timer_->group()),
             .preempted_share = watch.so_far().lost_share(sum_s(samples_ns), timer_->slice_cpu_s())},
            {}};
  }

  /// Lanes take different inputs, so that one which disturbs another gives wrong answers.
  Message<Reply> on(const TrafficRequest& request) {
    Lanes& lanes = lanes_.value();
    lanes.on_each([&](LoadedModel& own, std::size_t lane) {
      own.set_inputs(kept_.at((request.inputs + lane) % kept_.size()));
    });
    const TurnWatch watch;
    Traffic traffic(request, lanes.size());
    lanes.on_each([&](LoadedModel& own, std::size_t /*lane*/) { traffic.warm(own); });
    lanes.on_each([&](LoadedModel& own, std::size_t lane) { traffic.drive(own, lane); });
    Reply reply = traffic.finish();
    const Turn turn = watch.so_far();
    reply.preempted_share = turn.lost_share(
        request.rate > 0 ? sum_s(reply.samples_ns) : turn.wall_s * static_cast<double>(lanes.size()));
    return {std::move(reply), {}};
  }

  Message<Reply> on(const TokensRequest& request) {
    const auto tokens = std::span(attached_.at(0).data);
    move_to(request.cpu);
    if (request.prompt > 0) model().reset();
    Message<Reply> reply;
    const TurnWatch watch;
    const Stopwatch turn;
    for (std::size_t done = 0; done < tokens.size() && (done == 0 || turn.seconds() < request.turn_s);) {
      const std::size_t count = done == 0 ? std::max<std::size_t>(1, request.prompt) : 1;
      const auto own = tokens.subspan(done, count * sizeof(std::int64_t));
      model().set_inputs({{DType::int64, {static_cast<std::int64_t>(count)}, {own.begin(), own.end()}}});
      const std::int64_t start_ns = SystemClock::now_ns();
      model().run();
      reply.body.samples_ns.push_back(std::max<std::int64_t>(1, SystemClock::now_ns() - start_ns));
      if (request.wants_logits) append(reply.tensors, model().outputs());
      done += own.size();
    }
    const Turn whole = watch.so_far();
    reply.body.seconds = whole.cpu_s;
    reply.body.cpu = current_cpu();
    reply.body.preempted_share = whole.lost_share(sum_s(reply.body.samples_ns), whole.cpu_s);
    if (request.wants_logits) reply.body.facts = model().describe();
    return reply;
  }

  Message<Reply> on(const LastOutputsRequest& request) {
    Message<Reply> reply;
    lanes_.value().on(request.lane, [&](LoadedModel& own, std::size_t /*lane*/) {
      reply = {{.facts = own.describe()}, own.outputs()};
    });
    return reply;
  }

  LoadedModel& model() { return lanes_.value().first(); }

  const OpenAdapter& open_adapter_;
  const ScriptHost& scripts_;
  const BakeoffAdapter* adapter_ = nullptr;
  void* runtime_ = nullptr;
  std::optional<Lanes> lanes_;
  std::optional<Timer<LoadedModel>> timer_;
  Tensors attached_;
  std::vector<Tensors> kept_;
  double last_call_s_ = 0, busy_cpus_ = 0;
};

}  // namespace

const BakeoffAdapter* open_native_adapter(const std::string& path) {
  void* entry = find_symbol(load_library(path), "bakeoff_adapter");
  return reinterpret_cast<decltype(&bakeoff_adapter)>(entry)(BAKEOFF_ADAPTER_VERSION);
}

int serve(const OpenAdapter& open_adapter, const ScriptHost& scripts) {
  const Stream stream = Stream::inherited(child_socket);
  Server server(open_adapter, scripts);
  try {
    for (;;) {
      const auto reply = server.handle(receive_request(stream));
      if (reply.body.status != BAKEOFF_OK) std::fprintf(stderr, "%s\n", reply.body.error.c_str());
      std::fflush(nullptr);  // The worker is killed, never asked to exit, and its log must be whole.
      send(stream, reply.body, reply.tensors);
    }
  } catch (const StreamClosed&) {
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace bakeoff
