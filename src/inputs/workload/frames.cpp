#include "inputs/workload/frames.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/file_join.hpp"
#include "inputs/formats/sound.hpp"
#include "inputs/workload/photo_files.hpp"
#include "inputs/workload/recipe.hpp"
#include "inputs/workload/states.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_frame_values = 64 << 20;

/// A folder that has arrays is read for those, since the sound beside them is what they were made from.
std::vector<fs::path> sound_files(const InputFlags& flags) {
  if (!flags.data) return {};
  std::error_code ignored;
  auto files = fs::is_directory(*flags.data, ignored) ? files_below(*flags.data) : std::vector{*flags.data};
  const auto sounds = std::ranges::count_if(files, is_named_as_sound);
  if (sounds == 0 || std::ranges::any_of(files, is_named_as_samples) ||
      std::ranges::count_if(files, is_photo) > sounds)
    return {};
  std::erase_if(files, std::not_fn(is_named_as_sound));
  return files;
}

class FrameReader {
 public:
  FrameReader(const ModelDescription& model, InputFlags flags)
      : model_(model), files_(sound_files(flags)), asked_(flags.stream) {
    if (!files_.empty()) flags.data.reset();
    const auto rate_input = std::ranges::find_if(model.inputs, is_sample_rate);
    const auto is_typed = [&](const std::string& text) { return text.starts_with(rate_input->name + '='); };
    if (rate_input != model.inputs.end() && asked_.sample_rate &&
        std::ranges::none_of(flags.inputs, is_typed))
      flags.inputs.push_back(fmt::format("{}={}", rate_input->name, *asked_.sample_rate));
    given_ = read_given(model, flags);
    if (rate_input != model.inputs.end())
      take_rate(static_cast<std::size_t>(rate_input - model.inputs.begin()));
  }

  Given read() {
    choose_input();
    choose_frame();
    if (files_.empty() && !asked_.sample_rate)
      throw InputError("--hop and --overlap count samples of sound, so they need --sample-rate");
    framing_.sample_rate = asked_.sample_rate.value_or(0);
    given_.stream.emplace();
    if (!files_.empty()) cut_files();
    given_.stream->framing = framing_;
    return std::move(given_);
  }

 private:
  void take_rate(std::size_t input) {
    const auto& typed = given_.inputs[input].fill;
    if (!typed || typed->dtype == DType::string ||
        !(typed->at(0) >= lowest_sound_rate && typed->at(0) <= highest_sound_rate))
      return;
    if (asked_.sample_rate && *asked_.sample_rate != typed->at(0))
      throw InputError("--sample-rate is {}, and input \"{}\" is {}", *asked_.sample_rate,
                       model_.inputs[input].name, typed->at(0));
    asked_.sample_rate = static_cast<int>(typed->at(0));
  }

  void choose_input() {
    std::vector<std::string> names;
    for (std::size_t input = 0; input < model_.inputs.size(); ++input) {
      const GivenInput& own = given_.inputs[input];
      const bool has_frames = files_.empty() && own.samples;
      if (!is_float(own.dtype) || is_sample_rate(model_.inputs[input]) || (own.has_values() && !has_frames))
        continue;
      names.push_back(model_.inputs[input].name);
      framing_.input = input;
    }
    if (names.size() == 1) return;
    if (names.empty())
      throw InputError("sound goes to one input of floats, and the model has none that lacks values");
    const std::string flags = suggested_state_flags(model_);
    throw InputError("sound goes to one input of floats, and the model has {}; {}", quoted_list(names),
                     flags.empty() ? "give the others values with --input, or feed them back with --state"
                                   : "it seems to have state, so give: " + flags);
  }

  /// A frame lies along the input's one long axis, or else along its last open one.
  void choose_frame() {
    const TensorSpec& spec = model_.inputs[framing_.input];
    GivenInput& own = given_.inputs[framing_.input];
    Shape shape{1, -1};
    if (spec.dimensions)
      shape = mapped(*spec.dimensions, [](const Dimension& each) { return each.size.value_or(-1); });
    if (own.samples) (shape = own.samples->shape).front() = 1;
    if (own.shape) shape = *own.shape;
    const auto is_long = [](std::int64_t size) { return size > 1; };
    const auto axis = std::ranges::any_of(shape, is_long)
                          ? std::find_if(shape.rbegin(), shape.rend(), is_long)
                          : std::find(shape.rbegin(), shape.rend(), -1);
    if (axis == shape.rend() || std::ranges::count_if(shape, is_long) > 1)
      throw InputError(
          "input \"{}\" {} takes no single row of samples; give --data an array of the features that it "
          "takes",
          spec.name, format_dimensions(spec));
    if (*axis < 0 && !asked_.hop)
      throw InputError(
          "input \"{}\" leaves a frame's length open; give its new samples with --hop, and any that come "
          "before them with --overlap",
          spec.name);
    framing_.hop = asked_.hop.value_or(*axis - asked_.overlap.value_or(0));
    framing_.overlap = asked_.overlap.value_or(*axis < 0 ? 0 : *axis - framing_.hop);
    if (*axis < 0) *axis = framing_.hop + framing_.overlap;
    if (framing_.hop < 1 || framing_.overlap < 0 || framing_.hop + framing_.overlap != *axis)
      throw InputError(
          "input \"{}\" takes frames of {} samples, which must be the sum of --hop and --overlap", spec.name,
          *axis);
    std::ranges::replace(shape, -1, 1);
    if (!own.samples) own.shape = shape;
  }

  /// Each file is a stream. It has zeros before its start, and after its end as far as its last frame needs.
  void cut_files() {
    const auto hop = static_cast<std::size_t>(framing_.hop),
               overlap = static_cast<std::size_t>(framing_.overlap);
    const std::size_t most =
        std::clamp<std::size_t>(most_frame_values / (hop + overlap), 1, max_stream_frames);
    Tensor all{DType::float32};
    std::size_t frames = 0;
    std::vector<std::string> changes;
    for (auto file = files_.begin(); file != files_.end() && frames < most; ++file) {
      Sound sound =
          read_sound(*file, framing_.sample_rate > 0 ? std::optional(framing_.sample_rate) : std::nullopt,
                     (most - frames) * hop);
      framing_.sample_rate = sound.rate;
      if (sound.file_rate != sound.rate) add_once(changes, " It was resampled.");
      if (sound.file_channels > 1) add_once(changes, " Its channels were averaged.");
      const std::size_t count = (sound.samples.size() + hop - 1) / hop;
      sound.samples.insert(sound.samples.begin(), overlap, 0);
      sound.samples.resize(overlap + count * hop);
      for (std::size_t frame = 0; frame < count; ++frame)
        append(all.data, std::as_bytes(std::span(sound.samples).subspan(frame * hop, hop + overlap)));
      given_.stream->starts.insert(frames);
      given_.opened.push_back(*file);
      frames += count;
    }
    all.shape = {static_cast<std::int64_t>(frames), framing_.hop + framing_.overlap};
    take_frames(cast(all, given_.inputs[framing_.input].dtype).value());
    given_.notes.push_back(
        fmt::format("The sound made {} of {} new samples{}, at {} Hz.{}{}", count_of(frames, "frame"), hop,
                    overlap > 0 ? fmt::format(" after the {} before", overlap) : "", framing_.sample_rate,
                    join(changes, ""), frames == most ? " No more than that are read." : ""));
    if (asked_.sample_rate) return;
    given_.guess = {"nothing says at what rate the model takes sound; give --sample-rate"};
    given_.notes.back() += " That is the first file's rate; --sample-rate gives the model's.";
  }

  /// An input that has no batch axis takes whole calls.
  void take_frames(Tensor frames) {
    GivenInput& own = given_.inputs[framing_.input];
    Array rows = Array::of(std::move(frames));
    const std::size_t count = rows.row_count();
    if (own.shape->front() == 1 && model_.inputs[framing_.input].batch_axis == 0) {
      (rows.shape = *own.shape).front() = static_cast<std::int64_t>(count);
      own.samples = std::move(rows);
      return;
    }
    for (std::size_t frame = 0; frame < count; ++frame)
      own.calls.emplace_back(rows.rows(frame, 1)).shape = *own.shape;
  }

  const ModelDescription& model_;
  std::vector<fs::path> files_;
  StreamFlags asked_;
  Given given_;
  Framing framing_;
};

}  // namespace

bool names_sound(const InputFlags& flags) {
  return flags.stream.hop || flags.stream.overlap || flags.stream.sample_rate || !sound_files(flags).empty();
}

Given read_frames(const ModelDescription& model, InputFlags flags) {
  return FrameReader(model, std::move(flags)).read();
}

}  // namespace bakeoff
