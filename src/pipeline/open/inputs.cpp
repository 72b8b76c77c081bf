#include "pipeline/open/inputs.hpp"

#include "base/core/error.hpp"
#include "inputs/formats/array_formats.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/workload/frames.hpp"
#include "inputs/workload/states.hpp"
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

Inputs with_workloads(const Source& source, Given own) {
  const auto given = std::make_shared<const Given>(std::move(own));
  auto workloads = plan_workloads(source.description, *given);
  return {workloads, {workloads.size(), given}};
}

constexpr std::string_view frames_in_order = "a stream's frames follow each other, so its batch size is 1";

/// Whatever size stands where a batch would, a call is one frame.
void unbatch(Workload& workload, const Given& given) {
  workload.batch = 1;
  workload.batch_assumed = false;
  for (auto own = given.inputs.begin(); WorkloadInput & input : workload.inputs) {
    if (own++->samples && input.shape[input.batch_axis] > 1)
      throw InputError("{}, and an input takes {} samples at once", frames_in_order,
                       input.shape[input.batch_axis]);
    input.batched = false;
    input.axes.assign(input.shape.size(), "");
  }
}

Inputs read_samples(const Opener& opener, const Source& source, InputFlags flags) {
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
  return with_workloads(source, read_given(source.description, flags));
}

}  // namespace

Inputs read_inputs(const Opener& opener, const Source& source, InputFlags flags) {
  const bool has_sound = names_sound(flags);
  if (!has_sound && flags.stream.states.empty()) return read_samples(opener, source, std::move(flags));
  if (flags.labels) throw InputError("--labels cannot score the frames of a stream; --metric FILE.py can");
  if (std::ranges::any_of(flags.batches, [](std::int64_t batch) { return batch > 1; }))
    throw InputError("{}; --concurrency races several streams at once", frames_in_order);
  flags.batches.clear();
  flags.reads_all = true;
  const std::vector<StateLink> states = link_states(source.description, flags);
  Inputs inputs = has_sound ? with_workloads(source, read_frames(source.description, flags))
                            : read_samples(opener, source, flags);
  for (std::size_t index = 0; index < inputs.given.size(); ++index) {
    Given given = *inputs.given[index];
    unbatch(inputs.workloads[index], given);
    if (!given.stream) given.stream.emplace();
    given.stream->states = states;
    inputs.given[index] = std::make_shared<const Given>(std::move(given));
  }
  return inputs;
}

}  // namespace bakeoff
