// The driver and a worker exchange these messages. The worker answers each request once, in order.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/core/device.hpp"
#include "base/core/tensor.hpp"
#include "base/os/memory.hpp"
#include "base/os/stream.hpp"
#include "inputs/image/head.hpp"

namespace bakeoff {

inline constexpr std::uint32_t protocol_version = 6;

using StringMap = std::map<std::string, std::string>;

struct InputSpec {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
  std::vector<std::size_t> open_axes;  ///< Calls may have other sizes on these than `shape` has.
};

/// Opens the adapter and its runtime. Comes first, and once.
struct OpenRequest {
  std::string adapter;
  std::string runtime;  ///< A library to load for the adapter, or empty.
};

/// Makes one input take the paths of photos. Every call then reads, decodes and preprocesses them first.
struct PipelineRequest {
  std::size_t input = 0;
  std::string script;  ///< It is empty for bakeoff's own pipeline.
  bool is_reduced = false;
  StringMap preprocessing;
  std::string task;  ///< Unless it is empty, this is a task.json, and each call ends in its answers.
};

/// Loads a model in place of any other. The reply has `seconds` and `facts`, and any `stage_names`.
struct LoadRequest {
  std::string artifact;
  std::string device;
  std::string precision;
  int threads = 1;
  StringMap options;
  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  std::optional<PipelineRequest> pipeline;
  bool spoils_inputs = false;  ///< They are set anew before each call, outside the clock.
  int concurrency = 1;         ///< How many lanes there are, each of which makes one call at a time.
  bool shares = false;  ///< They share one model and `threads`. Otherwise each loads it, and has `threads`.
};

struct UnloadRequest {};

/// Says where a worker finds one of the outputs that its head counts in the first source's order.
struct HeadSource {
  std::size_t output = 0;
  double scale = 1, zero_point = 0;
};

/// Makes the loaded model a detector. Answers then have `boxes`, and calls from files end in a stage that
/// makes them. The reply has `stage_names`.
struct HeadRequest {
  Head head;
  std::string script;  ///< It decodes for a head of that kind.
  std::size_t batch = 1;
  Suppression for_answers, for_timing;
  std::vector<HeadSource> sources;
};

/// Runs the attached inputs once. The reply has `seconds` and the outputs.
struct AnswerRequest {
  bool keep = false;  ///< Adds the inputs to those that slices choose from.
};

/// Runs several calls, whose inputs are attached joined along axis 0. The reply has the `calls`, the
/// `seconds` that they alone took, and the values of one output, joined in one dimension.
struct AnswerManyRequest {
  std::size_t calls = 1;
  std::size_t output = 0;
};

/// Times the first call on inputs that the model has never seen, and then its repeats. Two inputs are
/// attached, each a whole call: one that it knows, which warms it, and the fresh one. The reply has
/// `samples_ns` and the outputs.
struct FreshRequest {};

/// Calls until the time stops falling. The reply has `seconds` a call, `calls` and `steady`; after a rest,
/// also `samples_ns` of the first calls.
struct WarmUpRequest {
  double cap_s = 1;
  double least_s = 0;  ///< It calls for this long even past the cap.
  double rest_s = 0;   ///< It idles for this long first.
};

/// The reply has `samples_ns`, `calls` a sample, the CPU `seconds` that they took and the `cpu` that they
/// ended on; with a pipeline, also `stages_ns`.
struct SliceRequest {
  std::size_t inputs = 0;        ///< Which of the kept inputs to use, if none are attached.
  int cpu = -1;                  ///< Where to begin; -1 for wherever the worker wakes.
  std::size_t single_calls = 0;  ///< Timer::slice describes this and the next.
  double rewarm_s = 0;
  TensorPlace placement = TensorPlace::pageable;
};

/// A slice in which calls follow a schedule, or all lanes are kept busy. The reply has `samples_ns` and their
/// CPU `seconds`; without a schedule, the calls `completed`; and for a server, `arrivals_ns` and `busy_ns`.
struct TrafficRequest {
  std::size_t inputs = 0;  ///< Lane 0 takes these of the kept ones, and each further lane the next.
  double rate = 0;         ///< The unit is calls a second, and 0 means no schedule.
  bool is_poisson = false;
  std::uint64_t seed = 0;
  std::size_t calls = 0;  ///< A schedule has this many.
  double lead_s = 0;      ///< Without a schedule, calls first go untimed for this long.
  /// They are then counted for this long. With a schedule, a lagging worker then gives up.
  double window_s = 0;
  bool is_continued = false;  ///< No rival has run since the last slice.
};

/// Appends the attached tokens to a language model, with a call for each. The reply has each call's
/// `samples_ns`, and is otherwise like a slice's.
struct TokensRequest {
  std::size_t prompt = 0;  ///< Unless it is 0, the model is reset, and the first call takes this many tokens.
  double turn_s = 0;       ///< No further call begins after this long, so some tokens may be left.
  bool wants_logits = false;  ///< The reply then has each call's output, and the `facts` again.
  int cpu = -1;
};

/// The reply has the outputs of the last call, without a new one, and the `facts` again.
struct LastOutputsRequest {
  std::size_t lane = 0;
};

using Request = std::variant<OpenRequest, LoadRequest, UnloadRequest, AnswerRequest, WarmUpRequest,
                             SliceRequest, LastOutputsRequest, AnswerManyRequest, TrafficRequest,
                             FreshRequest, HeadRequest, TokensRequest>;

struct Reply {
  int status = 0;  ///< One of the adapter interface's codes.
  std::string error;
  double seconds = 0;
  std::uint64_t calls = 0;
  bool steady = true;
  int cpu = -1;
  std::uint64_t peak_bytes = 0;  ///< It is 0 in the reply to a slice, which does as little as it can.
  ResidentBytes resident;        ///< The same holds for this.
  StringMap facts;
  std::vector<std::int64_t> samples_ns;
  std::vector<std::string> stage_names;
  std::map<std::string, std::vector<std::int64_t>> stages_ns;
  double completed = 0;
  std::vector<std::int64_t> arrivals_ns, busy_ns;
  double busy_cpus = 0;        ///< The calls of a warm-up kept this many CPUs busy.
  double preempted_share = 0;  ///< A slice has this; see Slice::preempted_share.
  std::vector<Boxes> boxes;    ///< A detector has these for each sample, where its head puts them.
};

template <typename Body>
struct Message {
  Body body;
  Tensors tensors;
};

void send(const Stream& stream, const Request& request, const Tensors& tensors = {});
void send(const Stream& stream, const Reply& reply, const Tensors& tensors = {});

/// Both throw Error if the bytes are not a message of this version.
Message<Request> receive_request(const Stream& stream);
/// It also throws Error, before it holds them, if the reply's tensors take more than `most_bytes`.
Message<Reply> receive_reply(const Stream& stream, std::uint64_t most_bytes = UINT64_MAX);

}  // namespace bakeoff
