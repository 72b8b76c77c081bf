// The messages between the driver and a worker. The driver asks; the worker answers each request once, in
// order.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/device.hpp"
#include "core/tensor.hpp"
#include "os/stream.hpp"

namespace bakeoff {

inline constexpr std::uint32_t protocol_version = 1;

using Settings = std::map<std::string, std::string>;

struct InputSpec {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
};

/// Opens the adapter and its runtime. Comes first, and once.
struct OpenRequest {
  std::string adapter;
  std::string runtime;  ///< A library to load for the adapter, or empty.
};

/// Makes one input take the paths of photos. Every call then reads, decodes and preprocesses them first.
struct PipelineRequest {
  std::size_t input = 0;
  std::string script;  ///< Empty for bakeoff's own way.
  bool is_reduced = false;
  Settings preprocessing;
};

/// Loads a model in place of any other. The reply has `seconds` and `facts`.
struct LoadRequest {
  std::string artifact;
  std::string device;
  std::string precision;
  int threads = 1;
  Settings options;
  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  std::optional<PipelineRequest> pipeline;
  bool spoils_inputs = false;  ///< They are set anew before each call, outside the clock.
  int concurrency = 1;         ///< How many lanes there are, each of which makes one call at a time.
  bool shares = false;  ///< They share one model and `threads`. Otherwise each loads it, and has `threads`.
};

struct UnloadRequest {};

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

/// Calls until the time stops falling. The reply has `seconds` a call, `calls` and `steady`; after a rest,
/// also `samples_ns` of the first calls.
struct WarmUpRequest {
  double cap_s = 1;
  double least_s = 0;  ///< Even past the cap.
  double rest_s = 0;   ///< Idles so long first.
};

/// The reply has `samples_ns`, `calls` a sample, the CPU `seconds` that they took and the `cpu` that they
/// ended on; with a pipeline, also `stages_ns`.
struct SliceRequest {
  std::size_t inputs = 0;        ///< Which of the kept inputs to use, if none are attached.
  int cpu = -1;                  ///< Where to begin; -1 for wherever the worker wakes.
  std::size_t single_calls = 0;  ///< See Timer::slice, as for the next.
  double rewarm_s = 0;
  TensorPlace placement = TensorPlace::pageable;
};

/// A slice in which calls follow a schedule, or all lanes are kept busy. The reply has `samples_ns` and their
/// CPU `seconds`; without a schedule, the calls `completed`; and for a server, `arrivals_ns` and `busy_ns`.
struct TrafficRequest {
  std::size_t inputs = 0;  ///< Lane 0 takes these of the kept ones, and each further lane the next.
  double rate = 0;         ///< Calls a second; 0 for no schedule.
  bool is_poisson = false;
  std::uint64_t seed = 0;
  std::size_t calls = 0;      ///< With a schedule.
  double lead_s = 0;          ///< Without one: how long calls go untimed.
  double window_s = 0;        ///< How long they are then counted. With one: when a worker that lags gives up.
  bool is_continued = false;  ///< No rival has run since the last slice.
};

/// The reply has the outputs of the last call, without a new one, and the `facts` again.
struct LastOutputsRequest {
  std::size_t lane = 0;
};

using Request = std::variant<OpenRequest, LoadRequest, UnloadRequest, AnswerRequest, WarmUpRequest,
                             SliceRequest, LastOutputsRequest, AnswerManyRequest, TrafficRequest>;

struct Reply {
  int status = 0;  ///< One of the adapter interface's codes.
  std::string error;
  double seconds = 0;
  std::uint64_t calls = 0;
  bool steady = true;
  int cpu = -1;
  std::uint64_t peak_bytes = 0;  ///< 0 in the reply to a slice, which does as little as it can.
  Settings facts;
  std::vector<std::int64_t> samples_ns;
  std::map<std::string, std::vector<std::int64_t>> stages_ns;
  double completed = 0;
  std::vector<std::int64_t> arrivals_ns, busy_ns;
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
Message<Reply> receive_reply(const Stream& stream);

}  // namespace bakeoff
