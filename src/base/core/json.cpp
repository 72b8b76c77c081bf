// The parser and the writers take long to compile, so only this file instantiates them.
#include "base/core/json_reader.hpp"

namespace bakeoff {
namespace {

using json_reader::Slot;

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

}  // namespace

void json_reader::fill(Slot root, std::string_view text, bool is_cbor) {
  Reader reader(root);
  Json::sax_parse(text, &reader, is_cbor ? Json::input_format_t::cbor : Json::input_format_t::json);
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string to_cbor(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

}  // namespace bakeoff
