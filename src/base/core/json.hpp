// A struct becomes JSON by one list of its fields, which json_reader.hpp also reads by.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace bakeoff {

using Json = nlohmann::ordered_json;

/// Names from models and messages from runtimes need not be valid UTF-8.
std::string dump(const Json& json);
/// Unlike JSON, CBOR keeps infinities, and paths and names that are not UTF-8.
std::string to_cbor(const Json& json);

/// A struct joins by a function `void fields(auto& field, Struct& value)` in its namespace, which calls
/// `field("key", value.member)` for each member. Missing and null keys keep the member's default, and unknown
/// keys are ignored, so a format can grow.
struct FieldWriter {
  Json& json;
  template <typename Member>
  void operator()(std::string_view key, const Member& member) {
    json[std::string(key)] = member;
  }
  template <typename Member>
  void operator()(std::string_view key, const std::optional<Member>& member) {
    json[std::string(key)] = member ? Json(*member) : Json();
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

void visit_members(auto& visit, std::string_view names, auto&... members) {
  const auto next = [&] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.size(), name.size() + 2));
    return name;
  };
  (visit(next(), members), ...);
}

/// This defines `fields` by a key for each member, in order, and fails to compile if one is left out. It is
/// for messages between bakeoff's own processes. The formats that users store pair each key with its member
/// by name.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define BAKEOFF_FIELDS(Struct, ...)                  \
  void fields(auto& visit, Struct& whole) {          \
    auto& [__VA_ARGS__] = whole;                     \
    visit_members(visit, #__VA_ARGS__, __VA_ARGS__); \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace bakeoff
