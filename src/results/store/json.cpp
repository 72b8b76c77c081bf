#include "base/core/json.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "results/store/json.hpp"
#include "results/store/keys.hpp"
#include "results/store/stored.hpp"

namespace bakeoff {
namespace {

auto words_of(Pattern /*any*/) { return pattern_names; }
auto words_of(Goal /*any*/) { return goal_names; }
auto words_of(TaskKind /*any*/) { return task_names; }
auto words_of(Status /*any*/) { return status_names; }
auto words_of(Obstacle /*any*/) { return obstacle_names; }
auto words_of(Ground /*any*/) { return ground_names; }
auto words_of(CaveatKind /*any*/) { return caveat_names; }
auto words_of(Rank /*any*/) { return rank_names; }
auto words_of(Verdict /*any*/) { return verdict_names; }

template <typename Enum>
concept IsStoredAsWord = requires(Enum value) {
  words_of(value);
};

}  // namespace

template <IsStoredAsWord Enum>
void to_json(Json& json, Enum value) {
  json = name_of(value);
}

template <IsStoredAsWord Enum>
void from_json(const Json& json, Enum& value) {
  const auto words = words_of(value);
  const auto found = std::ranges::find(words, json.get<std::string>());
  if (found == words.end()) throw InputError("it holds the unknown word {}", dump(json));
  value = static_cast<Enum>(found - words.begin());
}

void write_json(std::ostream& out, const Record& record) {
  const Json head = record;
  out << "{\n";
  for (const auto& item : head.items()) out << '"' << item.key() << "\": " << dump(item.value()) << ",\n";
  out << "\"results\": [";
  for (const Row& row : record.results) out << (&row == record.results.data() ? "\n" : ",\n") << dump(row);
  out << "\n]}\n";
}

namespace {

template <typename Value>
Json schema_of(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return {{"enum", words_of(value)}};
  } else if constexpr (std::is_floating_point_v<Value>) {
    return {{"type", {"number", "null"}}};  // JSON has no infinity and no NaN.
  } else if constexpr (std::is_integral_v<Value>) {
    return {{"type", std::is_same_v<Value, bool> ? "boolean" : "integer"}};
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return {{"type", "string"}};
  } else if constexpr (json_reader::IsOptional<Value>) {
    Json schema = schema_of(typename Value::value_type{});
    if (schema.contains("enum")) {
      schema["enum"].push_back(nullptr);
    } else if (schema["type"].is_string()) {
      schema["type"] = Json::array({schema["type"], "null"});
    }
    return schema;
  } else if constexpr (json_reader::IsMap<Value>) {
    return {{"type", "object"}, {"additionalProperties", schema_of(typename Value::mapped_type{})}};
  } else if constexpr (json_reader::IsList<Value>) {
    return {{"type", "array"}, {"items", schema_of(typename Value::value_type{})}};
  } else {
    Json properties;
    auto add = [&](const char* key, const auto& member) { properties[key] = schema_of(member); };
    Value copy = value;
    fields(add, copy);
    return {{"type", "object"}, {"properties", properties}};
  }
}

template <typename Value>
void edit_each_text(Value& value, const std::function<void(std::string&)>& edit) {
  if constexpr (std::is_same_v<Value, std::string>) {
    edit(value);
  } else if constexpr (json_reader::IsOptional<Value>) {
    if (value) edit_each_text(*value, edit);
  } else if constexpr (json_reader::IsMap<Value>) {
    for (auto& [old_key, part] : std::exchange(value, {})) {
      std::string key = old_key;
      edit(key);
      edit_each_text(value[key] = std::move(part), edit);
    }
  } else if constexpr (json_reader::IsList<Value>) {
    for (auto& part : value) edit_each_text(part, edit);
  } else if constexpr (HasFields<Value>) {
    auto visit = [&](const char* /*key*/, auto& member) { edit_each_text(member, edit); };
    fields(visit, value);
  }
}

/// All that a record of any schema is sure to share with this one.
struct Head {
  std::optional<int> schema;
};
void fields(auto& field, Head& value) { field("schema", value.schema); }

/// Tells a missing `schema` or `results` from a default one.
struct StoredRecord {
  Head head;
  std::optional<std::vector<Row>> results;
  Record record;
};
void fields(auto& field, StoredRecord& value) {
  fields(field, value.head);
  field("results", value.results);
  fields(field, value.record);
}

void require_known_schema(const Head& head) {
  if (head.schema > record_schema) {
    throw InputError("it has schema {} and this bakeoff reads up to {}; upgrade bakeoff", *head.schema,
                     record_schema);
  }
}

StoredRecord read_stored(std::string_view text) {
  try {
    return read_json<StoredRecord>(text);
  } catch (const std::exception&) {
    require_known_schema(read_json<Head>(text));  // What was refused may only be newer.
    throw;
  }
}

}  // namespace

std::string record_json_schema() {
  Json row = schema_of(Row{});
  row["required"] = {"name",      "source",    "backend", "host",   "precision", "device",
                     "threads",   "effective", "batch",   "shapes", "status",    "reason",
                     "agreement", "accuracy",  "latency", "ratio",  "rank"};
  row["properties"]["ratio"]["required"] = {"value", "low", "high"};
  Json schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"},
              {"title", "A bakeoff record"},
              {"description", "record.md says what each field means. Later versions may add fields."},
              {"required", {"schema", "machine", "workloads", "results"}}};
  schema.update(schema_of(Record{}));
  schema["properties"]["schema"] = {{"const", record_schema}};
  schema["properties"]["results"] = {{"type", "array"}, {"items", row}};
  return schema.dump(1) + '\n';
}

Record parse_record(std::string_view text) {
  try {
    StoredRecord stored = read_stored(text);
    if (!stored.head.schema || !stored.results) throw InputError("it is not a bakeoff record");
    require_known_schema(stored.head);
    Record record = std::move(stored.record);
    record.schema = *stored.head.schema;
    record.results = std::move(*stored.results);
    accept_stored(record);
    return record;
  } catch (const Json::exception& error) {
    throw InputError("it is not a bakeoff record: {}", error.what());
  }
}

bool is_record(std::string_view text) {
  try {
    parse_record(text);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void edit_texts(Record& record, const std::function<void(std::string&)>& edit) {
  edit_each_text(record, edit);
  edit_each_text(record.results, edit);
}

}  // namespace bakeoff
