#include "worker/serve.hpp"

#include <cstdio>
#include <optional>

#include "core/error.hpp"
#include "core/stopwatch.hpp"
#include "os/process.hpp"
#include "worker/lanes.hpp"
#include "worker/traffic.hpp"

namespace bakeoff {
namespace {

/// The timed calls are the last; those before them warmed the worker.
std::map<std::string, std::vector<std::int64_t>> stages_of(std::span<const Laps> laps, std::size_t samples,
                                                           std::size_t group) {
  std::map<std::string, std::vector<std::int64_t>> stages;
  if (laps.empty()) return stages;
  laps = laps.last(samples * group);
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
    auto& times_ns = stages[stage_names[stage]];
    times_ns.resize(samples);
    for (std::size_t call = 0; call < laps.size(); ++call)
      times_ns[call / group] += std::max<std::int64_t>(1, std::llround(laps[call][stage] * 1e9));
  }
  return stages;
}

class Server {
 public:
  Server(const OpenAdapter& open_adapter, const OpenPipeline& open_pipeline)
      : open_adapter_(open_adapter), open_pipeline_(open_pipeline) {}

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
        !std::holds_alternative<AnswerManyRequest>(request.body))
      reply.body.peak_bytes = process_peak_bytes();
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
    if (adapter_ == nullptr || adapter_->version == 0) {
      throw AdapterFault{BAKEOFF_UNAVAILABLE, "the adapter needs a newer bakeoff"};
    }
    return {};
  }

  std::unique_ptr<Pipeline> pipeline_for(const LoadRequest& load) const {
    if (!load.pipeline) return nullptr;
    if (!load.pipeline->script.empty()) return open_pipeline_(*load.pipeline, load.threads);
    return std::make_unique<FusedPipeline>(parse_preprocessing(load.pipeline->preprocessing),
                                           load.pipeline->is_reduced ? Decoding::reduced : Decoding::window,
                                           load.threads);
  }

  Message<Reply> on(const LoadRequest& request) {
    on(UnloadRequest{});
    auto pipeline = pipeline_for(request);
    const Stopwatch watch;
    lanes_.emplace(*adapter_, runtime_, request, std::move(pipeline));
    return {{.seconds = watch.seconds(), .facts = model().describe()}, {}};
  }

  Message<Reply> on(const UnloadRequest& /*request*/) {
    timer_.reset();
    lanes_.reset();
    kept_.clear();
    return {};
  }

  Message<Reply> on(const AnswerRequest& request) {
    model().set_inputs(attached_);
    const Stopwatch watch;
    model().run();
    last_call_s_ = watch.seconds();
    if (request.keep) kept_.push_back(std::move(attached_));
    return {{.seconds = model().laps().empty() ? last_call_s_ : model().laps().back().back()},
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

  Message<Reply> on(const WarmUpRequest& request) {
    model().set_inputs(kept_.empty() ? attached_ : kept_.back());
    timer_.emplace(model(), last_call_s_);
    const auto cold_ns = request.rest_s > 0 ? timer_->cold(request.rest_s) : std::vector<std::int64_t>{};
    const WarmUp result = timer_->warm_up(request.cap_s, request.least_s);
    for (std::size_t lane = 1; lane < lanes_->size(); ++lane) {
      lanes_->on(lane, [&](LoadedModel& other, std::size_t /*lane*/) {
        other.set_inputs(kept_.at(0));
        other.run();
        Timer(other, result.call_s).warm_up(request.cap_s / static_cast<double>(lanes_->size()));
      });
    }
    return {{.seconds = result.call_s, .calls = result.calls, .steady = result.steady, .samples_ns = cold_ns},
            {}};
  }

  Message<Reply> on(const SliceRequest& request) {
    move_to(request.cpu);

    model().set_inputs(attached_.empty() ? kept_.at(request.inputs) : attached_, request.placement);
    const auto& samples_ns = timer_.value().slice(request.single_calls, request.rewarm_s);
    return {{.seconds = timer_->slice_cpu_s(),
             .calls = timer_->group(),
             .cpu = current_cpu(),
             .samples_ns = samples_ns,
             .stages_ns = stages_of(model().laps(), samples_ns.size(), timer_->group())},
            {}};
  }

  /// Lanes take different inputs, so that one which disturbs another gives wrong answers.
  Message<Reply> on(const TrafficRequest& request) {
    Lanes& lanes = lanes_.value();
    lanes.on_each([&](LoadedModel& own, std::size_t lane) {
      own.set_inputs(kept_.at((request.inputs + lane) % kept_.size()));
    });
    Traffic traffic(request, lanes.size());
    lanes.on_each([&](LoadedModel& own, std::size_t /*lane*/) { traffic.warm(own); });
    lanes.on_each([&](LoadedModel& own, std::size_t lane) { traffic.drive(own, lane); });
    return {traffic.finish(), {}};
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
  const OpenPipeline& open_pipeline_;
  const BakeoffAdapter* adapter_ = nullptr;
  void* runtime_ = nullptr;
  std::optional<Lanes> lanes_;
  std::optional<Timer<LoadedModel>> timer_;
  Tensors attached_;
  std::vector<Tensors> kept_;
  double last_call_s_ = 0;
};

}  // namespace

const BakeoffAdapter* open_native_adapter(const std::string& path) {
  void* entry = find_symbol(load_library(path), "bakeoff_adapter");
  return reinterpret_cast<decltype(&bakeoff_adapter)>(entry)(BAKEOFF_ADAPTER_VERSION);
}

int serve(const OpenAdapter& open_adapter, const OpenPipeline& open_pipeline) {
  const Stream stream = Stream::inherited(child_socket);
  Server server(open_adapter, open_pipeline);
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
