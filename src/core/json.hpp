// JSON for plain structs, from one list of fields that serves both directions. Heavy: include it in few
// files.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace bakeoff {

using Json = nlohmann::ordered_json;

/// Names from models and messages from runtimes need not be valid UTF-8.
inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// A struct joins by a function `void fields(auto& field, Struct& value)` in its namespace, which calls
/// `field("key", value.member)` for each member. Missing and null keys keep the member's default, and unknown
/// keys are ignored, so a format can grow.
struct FieldWriter {
  Json& json;
  template <typename Member>
  void operator()(const char* key, const Member& member) {
    json[key] = member;
  }
  template <typename Member>
  void operator()(const char* key, const std::optional<Member>& member) {
    json[key] = member ? Json(*member) : Json();
  }
};

struct FieldReader {
  const Json& json;
  template <typename Member>
  void operator()(const char* key, Member& member) {
    if (const auto found = json.find(key); found != json.end() && !found->is_null()) found->get_to(member);
  }
  template <typename Member>
  void operator()(const char* key, std::optional<Member>& member) {
    if (const auto found = json.find(key); found != json.end() && !found->is_null())
      member = found->get<Member>();
  }
};

template <typename Struct>
concept HasFields = requires(FieldWriter& writer, Struct& value) {
  fields(writer, value);
};

template <HasFields Struct>
void to_json(Json& json, const Struct& value) {
  json = Json::object();
  FieldWriter writer{json};
  fields(writer, const_cast<Struct&>(value));  // The writer only reads.
}

template <HasFields Struct>
void from_json(const Json& json, Struct& value) {
  json.get_ref<const Json::object_t&>();  // Throws unless it is an object.
  FieldReader reader{json};
  fields(reader, value);
}

}  // namespace bakeoff
