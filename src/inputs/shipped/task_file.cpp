#include "inputs/shipped/task_file.hpp"

#include "base/core/json_reader.hpp"
#include "inputs/shipped/head_keys.hpp"

namespace bakeoff {

void fields(auto& field, TaskInput& value) {
  field("takes", value.takes);
  field("dtype", value.dtype);
  field("shape", value.shape);
  field("batch_axis", value.batch_axis);
  field("values", value.values);
  field("byte_values", value.byte_values);
}

void fields(auto& field, TextSettings& value) {
  field("limit", value.limit);
  field("length", value.length);
  field("multiple", value.multiple);
  field("pad_id", value.pad_id);
  field("pad_type_id", value.pad_type_id);
  field("padding_side", value.padding_side);
  field("truncation_side", value.truncation_side);
  field("truncation_strategy", value.truncation_strategy);
  field("lower_case", value.lower_case);
  field("takes_pairs", value.takes_pairs);
  field("needs_pairs", value.needs_pairs);
  field("may_pad", value.may_pad);
}

void fields(auto& field, SoundSettings& value) {
  field("sample_rate", value.sample_rate);
  field("hop", value.hop);
  field("overlap", value.overlap);
}

void fields(auto& field, MapLayout& value) {
  field("height", value.height);
  field("width", value.width);
  field("channels", value.channels);
  field("channels_last", value.is_channels_last);
  field("probability", value.is_probability);
  field("picture", value.picture);
}

void fields(auto& field, TaskFile& value) {
  field("task", value.task);
  field("sample", value.sample);
  field("inputs", value.inputs);
  field("preprocessing", value.preprocessing);
  field("text", value.text);
  field("sound", value.sound);
  field("output", value.output);
  field("quantisations", value.quantisations);
  field("activation", value.activation);
  field("multi_label", value.is_multi_label);
  field("width", value.width);
  field("pooling", value.pooling);
  field("normalises", value.normalises);
  field("head", value.head);
  field("suppression", value.suppression);
  field("map", value.map);
  field("class_names", value.class_names);
}

namespace {

template <typename Settings>
Settings parse_task_part(std::string_view text) {
  try {
    return read_json<Settings>(text);
  } catch (const Json::exception& error) {
    throw InputError("its task cannot be read: {}", error.what());
  }
}

}  // namespace

std::size_t TaskFile::input_for(std::string_view what) const {
  return static_cast<std::size_t>(std::ranges::find(inputs, what, &TaskInput::takes) - inputs.begin());
}

std::string task_json(const TaskFile& file) {
  return Json(file).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

TaskFile parse_task_file(std::string_view text) { return parse_task_part<TaskFile>(text); }
TextSettings parse_text_settings(std::string_view text) { return parse_task_part<TextSettings>(text); }

}  // namespace bakeoff
