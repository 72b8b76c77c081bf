// This reader fills the structs of json.hpp straight from JSON or CBOR, and checks ranges and depth.
#pragma once

#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/error.hpp"
#include "base/core/json.hpp"

namespace bakeoff {
namespace json_reader {

struct Filler;

/// Where a value goes. An empty one drops it, with all that it holds.
struct Slot {
  void* target = nullptr;
  const Filler* filler = nullptr;
  bool is_member = false;  ///< It is a struct's member, so null keeps its default.
};

struct Filler {
  /// Takes a scalar, or an empty array or object as one begins. Returns the slot that takes its parts.
  Slot (*begin)(void* target, const Json& value);
  /// The slot of the next part. An array ignores the key.
  Slot (*part)(void* target, const std::string& key);
};

template <typename Value>
Slot slot_of(Value& value);

template <typename Value>
concept IsOptional = requires(Value value) {
  value.has_value();
};
template <typename Value>
concept IsMap = requires {
  typename Value::mapped_type;
};
template <typename Value>
concept IsList = requires(Value value) {
  value.emplace_back();
};

template <typename Integer>
void require_in_range(const Json& json) {
  using Range = std::numeric_limits<Integer>;
  bool fits = true;
  if (json.is_number_unsigned()) {
    fits = std::in_range<Integer>(json.get<std::uint64_t>());
  } else if (json.is_number_integer()) {
    fits = std::in_range<Integer>(json.get<std::int64_t>());
  } else if (json.is_number_float()) {
    const auto number = json.get<double>();
    fits = number >= static_cast<double>(Range::min()) && number < std::ldexp(1.0, Range::digits);
  }
  if (!fits) throw InputError("it holds the number {}, which is out of range for its field", dump(json));
}

template <typename Value>
Slot begin_value(void* target, const Json& json) {
  Value& value = *static_cast<Value*>(target);
  if constexpr (IsOptional<Value>) {
    return begin_value<typename Value::value_type>(&value.emplace(), json);
  } else {
    // Each throws if the JSON is of another kind.
    if constexpr (HasFields<Value> || IsMap<Value>) {
      json.get_ref<const Json::object_t&>();
    } else if constexpr (IsList<Value>) {
      json.get_ref<const Json::array_t&>();
    } else {
      if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) require_in_range<Value>(json);
      json.get_to(value);
    }
    if constexpr (IsMap<Value> || IsList<Value>) value.clear();
    return slot_of(value);
  }
}

template <typename Value>
Slot part_of(void* target, const std::string& key) {
  Value& value = *static_cast<Value*>(target);
  Slot slot;
  if constexpr (HasFields<Value>) {
    auto find = [&](std::string_view name, auto& member) {
      if (!slot.target && name == key) slot = slot_of(member);
    };
    fields(find, value);
    slot.is_member = true;
  } else if constexpr (IsMap<Value>) {
    slot = slot_of(value[key]);
  } else if constexpr (IsList<Value>) {
    slot = slot_of(value.emplace_back());
  }
  return slot;
}

template <typename Value>
Slot slot_of(Value& value) {
  static constexpr Filler filler{begin_value<Value>, part_of<Value>};
  return {&value, &filler};
}

/// Parses the text into the slot.
void fill(Slot root, std::string_view text, bool is_cbor);

}  // namespace json_reader

/// Throws a Json::exception for bad syntax or a value of the wrong kind, and an InputError for deep nesting
/// or a number out of range.
template <typename Value>
Value read_json(std::string_view text, bool is_cbor = false) {
  Value value;
  json_reader::fill(json_reader::slot_of(value), text, is_cbor);
  return value;
}

template <typename Value>
Value read_cbor(std::string_view bytes) {
  return read_json<Value>(bytes, true);
}

}  // namespace bakeoff
