#include "worker/protocol.hpp"

#include <cstring>

#include "core/error.hpp"
#include "core/json.hpp"

namespace bakeoff {

void fields(auto& field, InputSpec& value) {
  field("name", value.name);
  field("dtype", value.dtype);
  field("shape", value.shape);
}

void fields(auto& field, OpenRequest& value) {
  field("adapter", value.adapter);
  field("runtime", value.runtime);
}

void fields(auto& field, PipelineRequest& value) {
  field("input", value.input);
  field("script", value.script);
  field("is_reduced", value.is_reduced);
  field("preprocessing", value.preprocessing);
}

void fields(auto& field, LoadRequest& value) {
  field("artifact", value.artifact);
  field("device", value.device);
  field("precision", value.precision);
  field("threads", value.threads);
  field("options", value.options);
  field("inputs", value.inputs);
  field("outputs", value.outputs);
  field("pipeline", value.pipeline);
  field("concurrency", value.concurrency);
  field("shares", value.shares);
  field("spoils_inputs", value.spoils_inputs);
}

void fields(auto& /*field*/, UnloadRequest& /*value*/) {}
void fields(auto& field, AnswerRequest& value) { field("keep", value.keep); }
void fields(auto& field, AnswerManyRequest& value) {
  field("calls", value.calls);
  field("output", value.output);
}
void fields(auto& field, WarmUpRequest& value) {
  field("cap_s", value.cap_s);
  field("least_s", value.least_s);
  field("rest_s", value.rest_s);
}
void fields(auto& field, SliceRequest& value) {
  field("inputs", value.inputs);
  field("cpu", value.cpu);
  field("single_calls", value.single_calls);
  field("rewarm_s", value.rewarm_s);
  field("placement", value.placement);
}
void fields(auto& field, TrafficRequest& value) {
  field("inputs", value.inputs);
  field("rate", value.rate);
  field("is_poisson", value.is_poisson);
  field("seed", value.seed);
  field("calls", value.calls);
  field("lead_s", value.lead_s);
  field("window_s", value.window_s);
  field("is_continued", value.is_continued);
}
void fields(auto& field, LastOutputsRequest& value) { field("lane", value.lane); }

void fields(auto& field, Reply& value) {
  field("status", value.status);
  field("error", value.error);
  field("seconds", value.seconds);
  field("calls", value.calls);
  field("steady", value.steady);
  field("cpu", value.cpu);
  field("peak_bytes", value.peak_bytes);
  field("facts", value.facts);
  field("samples_ns", value.samples_ns);
  field("stages_ns", value.stages_ns);
  field("completed", value.completed);
  field("arrivals_ns", value.arrivals_ns);
  field("busy_ns", value.busy_ns);
}

struct TensorHeader {
  DType dtype = DType::float32;
  Shape shape;
  std::string structure;
  std::size_t bytes = 0;
};
void fields(auto& field, TensorHeader& value) {
  field("dtype", value.dtype);
  field("shape", value.shape);
  field("structure", value.structure);
  field("bytes", value.bytes);
}

namespace {

/// A frame is this prefix, a CBOR header, then each tensor's bytes. CBOR keeps paths and names that are not
/// UTF-8 intact.
struct Prefix {
  std::uint32_t magic = 0x66666f62;  // "boff"
  std::uint32_t version = protocol_version;
  std::uint32_t header_bytes = 0;
};

constexpr std::uint32_t max_header_bytes = 16U << 20;

void send_frame(const Stream& stream, Json header, const Tensors& tensors) {
  Json& specs = header["tensors"] = Json::array();
  for (const auto& tensor : tensors)
    specs.push_back(TensorHeader{tensor.dtype, tensor.shape, tensor.structure, tensor.data.size()});
  std::vector<std::uint8_t> frame(sizeof(Prefix));
  Json::to_cbor(header, frame);
  const Prefix prefix{.header_bytes = static_cast<std::uint32_t>(frame.size() - sizeof(Prefix))};
  std::memcpy(frame.data(), &prefix, sizeof prefix);
  stream.write(std::as_bytes(std::span(frame)));
  for (const auto& tensor : tensors) stream.write(tensor.data);
}

template <typename Body, typename Parse>
Message<Body> receive_frame(const Stream& stream, Parse parse) {
  Prefix prefix;
  stream.read(std::as_writable_bytes(std::span(&prefix, 1)));
  if (prefix.magic != Prefix{}.magic || prefix.header_bytes > max_header_bytes) {
    throw Error("something wrote stray bytes to the worker's socket");
  }
  if (prefix.version != protocol_version) {
    throw Error("protocol version {} met version {}; reinstall bakeoff", protocol_version, prefix.version);
  }
  std::vector<std::uint8_t> bytes(prefix.header_bytes);
  stream.read(std::as_writable_bytes(std::span(bytes)));
  try {
    const Json header = Json::from_cbor(bytes);
    Message<Body> message{parse(header), {}};
    for (const auto& spec : header.at("tensors").get<std::vector<TensorHeader>>()) {
      if (!dtype_from_code(static_cast<int>(spec.dtype)))
        throw Error("a message holds a tensor of unknown type");
      Tensor& tensor = message.tensors.emplace_back(
          Tensor{spec.dtype, spec.shape, std::vector<std::byte>(spec.bytes), spec.structure});
      stream.read(tensor.data);
      if (!tensor.is_whole()) throw Error("a message holds a tensor whose data does not fill its shape");
    }
    return message;
  } catch (const Json::exception& error) {
    throw Error("a message on the worker's socket is damaged: {}", error.what());
  }
}

template <std::size_t Kind = 0>
Request parse_request(const Json& header) {
  if constexpr (Kind < std::variant_size_v<Request>) {
    if (header.at("kind") == Kind) return header.get<std::variant_alternative_t<Kind, Request>>();
    return parse_request<Kind + 1>(header);
  } else {
    throw Error("a request is of an unknown kind");
  }
}

}  // namespace

void send(const Stream& stream, const Request& request, const Tensors& tensors) {
  Json header = std::visit([](const auto& body) { return Json(body); }, request);
  header["kind"] = request.index();
  send_frame(stream, std::move(header), tensors);
}

void send(const Stream& stream, const Reply& reply, const Tensors& tensors) {
  send_frame(stream, reply, tensors);
}

Message<Request> receive_request(const Stream& stream) {
  return receive_frame<Request>(stream, parse_request<>);
}

Message<Reply> receive_reply(const Stream& stream) {
  return receive_frame<Reply>(stream, [](const Json& header) { return header.get<Reply>(); });
}

}  // namespace bakeoff
