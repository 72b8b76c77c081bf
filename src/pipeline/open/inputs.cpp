#include "pipeline/open/inputs.hpp"

#include "inputs/formats/array_formats.hpp"
#include "inputs/formats/arrays.hpp"
#include "pipeline/open/photos.hpp"
#include "pipeline/open/text.hpp"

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

}  // namespace

Inputs read_inputs(const Opener& opener, const Source& source, InputFlags flags) {
  // A folder for each class holds the samples too, and so does a table of labelled text.
  const bool has_data = flags.data.has_value();
  if (!has_data) flags.data = flags.labels;
  if (opener.trust_pickle) unpickle(opener, flags);
  if (auto inputs = read_text_inputs(opener, source, flags)) return std::move(*inputs);
  if (std::error_code ignored; !has_data && flags.labels && !fs::is_directory(*flags.labels, ignored))
    flags.data.reset();
  if (flags.tokenizer || !flags.text_columns.empty())
    throw InputError("{} needs --data with text in it: a sentence a line, or a table",
                     flags.tokenizer ? "--tokenizer" : "--text-columns");
  if (names_photos(flags)) return read_photo_inputs(opener.engine, source, flags);
  const auto given = std::make_shared<const Given>(read_given(source.description, flags));
  auto workloads = plan_workloads(source.description, *given);
  return {workloads, {workloads.size(), given}};
}

}  // namespace bakeoff
