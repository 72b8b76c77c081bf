// Matches protobuf fields by number and wire type together, since protozero trusts its caller about the type.
#pragma once

#include <protozero/pbf_reader.hpp>

namespace bakeoff {

constexpr std::uint32_t number_field(std::uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(std::uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

/// Moves to the next string, bytes or message field with this number.
inline bool next_message(protozero::pbf_reader& message, std::uint32_t tag) {
  return message.next(tag, protozero::pbf_wire_type::length_delimited);
}

}  // namespace bakeoff
