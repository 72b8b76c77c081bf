// These helpers match protobuf fields by number and wire type, since protozero trusts its caller on the type.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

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

/// The current string, bytes or message field, in place.
inline std::string_view text_of(protozero::pbf_reader& message) {
  const auto view = message.get_view();
  return {view.data(), view.size()};
}

/// Appends a repeated integer field, packed or not.
inline void read_integers(protozero::pbf_reader& message, std::vector<std::int64_t>& values) {
  if (message.wire_type() == protozero::pbf_wire_type::varint) {
    values.push_back(message.get_int64());
    return;
  }
  for (const std::int64_t value : message.get_packed_int64()) values.push_back(value);
}

}  // namespace bakeoff
