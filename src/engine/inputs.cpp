#include "engine/inputs.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "data/array_formats.hpp"
#include "data/arrays.hpp"
#include "data/data_set.hpp"
#include "engine/photos.hpp"

namespace bakeoff {
namespace {

/// The path itself, unless it holds pickled objects.
fs::path unpickled(const Opener& opener, const fs::path& path) {
  std::error_code ignored;
  try {
    if (fs::is_regular_file(path, ignored)) open_arrays_if_any(path);
    return path;
  } catch (const PickleError&) {
    return opener
        .run(opener.own_step("unpickle", "unpickling " + path.string(), {"numpy"}), path, fs::absolute(path),
             {})
        .path;
  }
}

void unpickle(const Opener& opener, InputFlags& flags) {
  for (auto* path : {&flags.data, &flags.labels}) {
    if (*path) *path = unpickled(opener, **path);
  }
  for (std::string& input : flags.inputs) {
    const std::size_t value = input.rfind('=') + 1;
    input = input.substr(0, value) + unpickled(opener, input.substr(value)).string();
  }
}

bool takes_tokens(const TensorSpec& spec) {
  return spec.dtype && spec.dtype != DType::string && spec.dimensions && spec.dimensions->size() == 2;
}

bool is_text(const Source& source, const InputFlags& flags) {
  if (!flags.data || lower_case(flags.data->extension()) != ".txt") return false;
  const auto looks_up_tokens = [](const TensorSpec& spec) {
    return takes_tokens(spec) && spec.usage.table_rows && !is_float(*spec.dtype);
  };
  return flags.tokenizer || source.tokenizer ||
         std::ranges::any_of(source.description.inputs, looks_up_tokens);
}

/// Cutting or padding tokens afterwards would lose the closing token, so the text is tokenised for each
/// length.
Inputs read_text_inputs(const Opener& opener, const Source& source, InputFlags flags) {
  const ModelDescription& model = source.description;
  const fs::path text = fs::absolute(*flags.data);
  const auto tokenizer = flags.tokenizer ? flags.tokenizer : source.tokenizer;
  if (!tokenizer)
    throw InputError("{} is text, and there is no tokenizer.json beside the model; give --tokenizer FILE",
                     flags.data->string());
  require_file(*flags.data);
  require_file(*tokenizer);
  const auto tokens = std::ranges::find_if(model.inputs, takes_tokens);
  if (tokens == model.inputs.end())
    throw InputError("{} is text, and the model has no input of shape [batch, tokens]", flags.data->string());

  InputFlags without_data = flags;
  without_data.data = without_data.labels = without_data.class_names = std::nullopt;
  const Given others = read_given(model, without_data);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    if (takes_tokens(model.inputs[i]) && !others.inputs[i].has_values())
      names.push_back(model.inputs[i].name);
  }
  const auto given_at = [&](const std::string& length) {
    const Settings options{{"tokenizer", fs::absolute(*tokenizer)},
                           {"length", length},
                           {"inputs", join(names, "\n")},
                           {"most", flags.labels || flags.reads_all ? "" : std::to_string(max_samples)}};
    const Artifact made = opener.run(
        opener.own_step("tokenise", "tokenising " + text.filename().string(), {"tokenizers", "numpy"}), text,
        text, options);
    flags.data = made.path;
    Given given = read_given(model, flags);
    given.notes.insert(given.notes.end(), made.notes.begin(), made.notes.end());
    return std::make_shared<const Given>(std::move(given));
  };

  const auto index = static_cast<std::size_t>(tokens - model.inputs.begin());
  const Dimension& length = tokens->dimensions->back();
  if (!length.size && !others.inputs[index].shape &&
      std::ranges::count(others.dimensions, length.name, &GivenDimension::name) == 0) {
    const auto given = given_at("");
    auto workloads = plan_workloads(model, *given);
    return {workloads, {workloads.size(), given}};
  }
  Inputs inputs{plan_workloads(model, others)};
  std::map<std::int64_t, std::shared_ptr<const Given>> by_length;
  for (const Workload& workload : inputs.workloads) {
    const std::int64_t size = workload.inputs[index].shape.back();
    if (!by_length.contains(size)) by_length[size] = given_at(std::to_string(size));
    inputs.given.push_back(by_length[size]);
    for (std::size_t i = 0; i < model.inputs.size(); ++i) {
      if (by_length[size]->inputs[i].samples && workload.inputs[i].shape.back() != size)
        throw InputError("inputs \"{}\" and \"{}\" must have one length to take text", tokens->name,
                         model.inputs[i].name);
    }
  }
  return inputs;
}

}  // namespace

Inputs read_inputs(const Opener& opener, const Source& source, InputFlags flags) {
  if (std::error_code ignored; !flags.data && flags.labels && fs::is_directory(*flags.labels, ignored))
    flags.data = flags.labels;  // A folder for each class holds the samples too.
  if (opener.trust_pickle) unpickle(opener, flags);
  if (is_text(source, flags)) return read_text_inputs(opener, source, std::move(flags));
  if (flags.tokenizer) throw InputError("--tokenizer needs --data FILE.txt, with a sentence a line");
  if (names_photos(flags)) return read_photo_inputs(opener.context, source, flags);
  const auto given = std::make_shared<const Given>(read_given(source.description, flags));
  auto workloads = plan_workloads(source.description, *given);
  return {workloads, {workloads.size(), given}};
}

}  // namespace bakeoff
