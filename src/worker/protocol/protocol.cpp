#include "worker/protocol/protocol.hpp"

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/lists.hpp"
#include "base/core/units.hpp"
#include "inputs/shipped/head_keys.hpp"

namespace bakeoff {

BAKEOFF_FIELDS(InputSpec, name, dtype, shape, open_axes)
BAKEOFF_FIELDS(OpenRequest, adapter, runtime)
BAKEOFF_FIELDS(PipelineRequest, input, script, is_reduced, preprocessing, task)
BAKEOFF_FIELDS(LoadRequest, artifact, device, precision, threads, options, inputs, outputs, pipeline,
               spoils_inputs, concurrency, shares)
void fields(auto& /*field*/, UnloadRequest& /*value*/) {}
void fields(auto& /*field*/, FreshRequest& /*value*/) {}
BAKEOFF_FIELDS(Box, left, top, right, bottom, score, number)
BAKEOFF_FIELDS(HeadSource, output, scale, zero_point)
BAKEOFF_FIELDS(HeadRequest, head, script, batch, for_answers, for_timing, sources)
BAKEOFF_FIELDS(AnswerRequest, keep)
BAKEOFF_FIELDS(AnswerManyRequest, calls, output)
BAKEOFF_FIELDS(WarmUpRequest, cap_s, least_s, rest_s)
BAKEOFF_FIELDS(SliceRequest, inputs, cpu, single_calls, rewarm_s, placement)
BAKEOFF_FIELDS(TrafficRequest, inputs, rate, is_poisson, seed, calls, lead_s, window_s, is_continued)
BAKEOFF_FIELDS(TokensRequest, prompt, turn_s, wants_logits, cpu)
BAKEOFF_FIELDS(ResidentBytes, all, mapped)
BAKEOFF_FIELDS(LastOutputsRequest, lane)
BAKEOFF_FIELDS(Reply, status, error, seconds, calls, steady, cpu, peak_bytes, facts, samples_ns, stage_names,
               stages_ns, completed, arrivals_ns, busy_ns, busy_cpus, preempted_share, boxes, resident)

struct TensorHeader {
  DType dtype = DType::float32;
  Shape shape;
  std::string structure;
  std::size_t bytes = 0;
};
BAKEOFF_FIELDS(TensorHeader, dtype, shape, structure, bytes)

/// The body is CBOR of its own, since its type depends on `kind`.
struct FrameHeader {
  std::size_t kind = 0;
  std::string body;
  std::vector<TensorHeader> tensors;
};
BAKEOFF_FIELDS(FrameHeader, kind, body, tensors)

namespace {

/// A frame is this prefix, a CBOR header, then each tensor's bytes.
struct Prefix {
  std::uint32_t magic = 0x66666f62;  // "boff"
  std::uint32_t version = protocol_version;
  std::uint32_t header_bytes = 0;
};

constexpr std::uint32_t max_header_bytes = 16U << 20;

void send_frame(const Stream& stream, std::size_t kind, const Json& body, const Tensors& tensors) {
  const auto specs = mapped(tensors, [](const Tensor& each) {
    return TensorHeader{each.dtype, each.shape, each.structure, each.data.size()};
  });
  std::string frame = to_cbor(FrameHeader{kind, to_cbor(body), specs});
  const Prefix prefix{.header_bytes = static_cast<std::uint32_t>(frame.size())};
  frame.insert(0, reinterpret_cast<const char*>(&prefix), sizeof prefix);
  stream.write(std::as_bytes(std::span(frame)));
  for (const auto& tensor : tensors) stream.write(tensor.data);
}

template <typename Body, typename Parse>
Message<Body> receive_frame(const Stream& stream, Parse parse, std::uint64_t most_bytes = UINT64_MAX) {
  Prefix prefix;
  stream.read(std::as_writable_bytes(std::span(&prefix, 1)));
  if (prefix.magic != Prefix{}.magic || prefix.header_bytes > max_header_bytes) {
    throw Error("something wrote stray bytes to the worker's socket");
  }
  if (prefix.version != protocol_version) {
    throw Error("protocol version {} met version {}; reinstall bakeoff", protocol_version, prefix.version);
  }
  std::string bytes(prefix.header_bytes, '\0');
  stream.read(std::as_writable_bytes(std::span(bytes)));
  try {
    const auto header = read_cbor<FrameHeader>(bytes);
    Message<Body> message{parse(header), {}};
    std::uint64_t all_bytes = 0;
    for (const auto& spec : header.tensors) all_bytes += spec.bytes;
    if (all_bytes > most_bytes)
      throw Error(
          "one call's outputs take {}, and the run has memory for {}; use smaller inputs, or raise "
          "--max-memory",
          format_bytes(all_bytes), format_bytes(most_bytes));
    for (const auto& spec : header.tensors) {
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
Request parse_request(const FrameHeader& header) {
  if constexpr (Kind < std::variant_size_v<Request>) {
    if (header.kind == Kind) return read_cbor<std::variant_alternative_t<Kind, Request>>(header.body);
    return parse_request<Kind + 1>(header);
  } else {
    throw Error("a request is of an unknown kind");
  }
}

}  // namespace

void send(const Stream& stream, const Request& request, const Tensors& tensors) {
  send_frame(stream, request.index(), std::visit([](const auto& body) { return Json(body); }, request),
             tensors);
}

void send(const Stream& stream, const Reply& reply, const Tensors& tensors) {
  send_frame(stream, 0, reply, tensors);
}

Message<Request> receive_request(const Stream& stream) {
  return receive_frame<Request>(stream, parse_request<>);
}

Message<Reply> receive_reply(const Stream& stream, std::uint64_t most_bytes) {
  return receive_frame<Reply>(
      stream, [](const FrameHeader& header) { return read_cbor<Reply>(header.body); }, most_bytes);
}

}  // namespace bakeoff
