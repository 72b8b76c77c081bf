// Reads JSON straight into the structs of json.hpp, for the files that users store. Unlike a tree, it
// checks ranges and depth, and adds little to the time of parsing.
#pragma once

#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/json.hpp"

namespace bakeoff {
namespace json_stream {

struct Filler;

/// Where a value goes. An empty one drops it, with all that it holds.
struct Slot {
  void* target = nullptr;
  const Filler* filler = nullptr;
  bool is_member = false;  ///< Of a struct, so that null keeps its default.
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

/// Has the functions that Json::sax_parse calls.
class Reader {
 public:
  explicit Reader(Slot root) : root_(root) {}

  bool null() { return take(Json()); }
  bool boolean(bool value) { return take(value); }
  bool number_integer(Json::number_integer_t value) { return take(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return take(value); }
  bool number_float(Json::number_float_t value, const std::string& /*text*/) { return take(value); }
  bool string(const std::string& value) { return take(value); }
  bool binary(const Json::binary_t& value) { return take(value); }
  bool start_object(std::size_t /*size*/) { return take(object_); }
  bool start_array(std::size_t /*size*/) { return take(array_); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool key(const std::string& key) {
    key_ = key;
    return true;
  }
  template <typename Exception>
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Exception& error) {
    throw error;
  }

 private:
  static constexpr std::size_t max_depth = 32;

  Slot next_slot() const {
    if (open_.empty()) return root_;
    const Slot& parent = open_.back();
    return parent.target ? parent.filler->part(parent.target, key_) : Slot{};
  }

  bool take(const Json& value) {
    if (open_.size() > max_depth) throw InputError("it is nested more than {} deep", open_.size() - 1);
    Slot slot = next_slot();
    if (slot.target && !(slot.is_member && value.is_null())) slot = slot.filler->begin(slot.target, value);
    if (value.is_structured()) open_.push_back(slot);
    return true;
  }

  Slot root_;
  std::vector<Slot> open_;
  std::string key_;
  Json object_ = Json::object(), array_ = Json::array();
};

}  // namespace json_stream

/// Throws a Json::exception for bad syntax or a value of the wrong kind, and an InputError for deep nesting
/// or a number out of range.
template <HasFields Struct>
Struct read_json(std::string_view text) {
  Struct value;
  json_stream::Reader reader(json_stream::slot_of(value));
  Json::sax_parse(text, &reader);
  return value;
}

}  // namespace bakeoff
