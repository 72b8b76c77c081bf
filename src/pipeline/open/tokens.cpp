#include "pipeline/open/tokens.hpp"

#include <ostream>

#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"

namespace bakeoff {

bool takes_tokens(const TensorSpec& spec) {
  return spec.dtype && spec.dtype != DType::string && spec.dimensions && spec.dimensions->size() == 2;
}

bool takes_text(const Source& source, const InputFlags& flags) {
  const auto looks_up_tokens = [](const TensorSpec& spec) {
    return takes_tokens(spec) && spec.usage.table_rows && !is_float(*spec.dtype) &&
           (*spec.dimensions)[1 - spec.batch_axis].size != 1;
  };
  const bool has_tokenizer =
      flags.tokenizer || (source.tokenizer && std::ranges::any_of(source.description.inputs, takes_tokens));
  return has_tokenizer || std::ranges::any_of(source.description.inputs, looks_up_tokens);
}

Tokens tokenise(const Opener& opener, const fs::path& tokenizer, const std::vector<TensorSpec>& wanted,
                const TextSamples& samples, std::optional<std::int64_t> length, const std::string& subject) {
  Json inputs = Json::object();
  for (const TensorSpec& spec : wanted) inputs[spec.name] = spec.batch_axis;
  const fs::path file = opener.engine.scratch.fresh(".json");
  replace_file(file, [&](std::ostream& out) { out << dump(Json(samples)); });
  const Step step = opener.own_step("tokenise", "tokenising", {"tokenizers", "numpy"});
  const Artifact made = opener.run(step, subject, file,
                                   {{"tokenizer", fs::absolute(tokenizer)},
                                    {"length", length ? std::to_string(*length) : ""},
                                    {"inputs", dump(inputs)}});
  const auto read = split(made.facts.at("read"), '\n');
  return {made.path,
          read_json<StringMap>(made.facts.at("parts")),
          parse_text_settings(made.facts.at("settings")),
          made.notes,
          {read.begin(), read.end()}};
}

}  // namespace bakeoff
