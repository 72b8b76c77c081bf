#include "pipeline/open/photos.hpp"

#include <algorithm>
#include <array>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/threads.hpp"
#include "inputs/formats/data_set.hpp"
#include "inputs/formats/labels.hpp"
#include "inputs/workload/photo_samples.hpp"

namespace bakeoff {
namespace {

/// At their native size, photos of each size are a workload and a race of their own.
constexpr std::size_t max_native_sizes = 12;

using PhotoPositions = std::vector<std::size_t>;

std::string value_of_input(const std::string& text) { return text.substr(text.rfind('=') + 1); }

bool input_is_photo(const std::string& text) {
  std::error_code ignored;
  return fs::is_regular_file(value_of_input(text), ignored) && is_photo(value_of_input(text));
}

/// The --input that names the photo, if they come that way.
std::optional<std::string> photo_as_input(const InputFlags& flags) {
  const auto count = std::ranges::count_if(flags.inputs, input_is_photo);
  if (count > (flags.data || !flags.photos.empty() ? 0 : 1))
    throw InputError("only one input can take photos; make the other's tensor with `bakeoff prep`");
  return count == 0 ? std::nullopt : std::optional(*std::ranges::find_if(flags.inputs, input_is_photo));
}

std::vector<PhotoFile> photos_of(const InputFlags& flags) {
  if (!flags.photos.empty()) return list_photos(flags.photos);
  return list_photos(flags.data ? *flags.data : fs::path(value_of_input(photo_as_input(flags).value())));
}

/// Returns the good ones, and stops looking once there are `wanted`.
PhotoPositions examine_photos(Context& context, std::vector<PhotoFile>& photos, std::size_t wanted,
                              PhotoRecord& record) {
  const Preprocessing settings = parse_preprocessing(settings_of(record.preprocessing));
  const auto threads = static_cast<std::size_t>(context.machine.usable_cpus);
  context.progress.begin("looking at " + count_of(std::min(wanted, photos.size()), "photo"));
  PhotoPositions good;
  for (std::size_t next = 0; next < photos.size() && good.size() < wanted;) {
    const std::size_t count = std::min({8 * threads, photos.size() - next, wanted - good.size()});
    share_out(count, threads,
              [&](std::size_t photo, std::size_t) { examine(photos[next + photo], settings); });
    for (const std::size_t end = next + count; next < end; ++next) {
      if (photos[next].fault.empty()) good.push_back(next);
      if (!photos[next].fault.empty()) record.skipped.push_back({photos[next].name, photos[next].fault});
    }
    context.progress.detail(format_count(next));
    context.supervisor.take_signals();
  }
  if (!good.empty()) return good;
  throw InputError(
      "cannot use {}: {}{}", photos.front().path, photos.front().fault,
      photos.size() > 1 ? fmt::format("; nor any of {}", count_of(photos.size() - 1, "other photo")) : "");
}

/// The commonest first.
std::vector<PhotoPositions> by_size(const std::vector<PhotoFile>& photos, const PhotoPositions& positions) {
  std::map<Size, std::size_t> group_of;
  std::vector<PhotoPositions> groups;
  for (const std::size_t position : positions) {
    const std::size_t group = group_of.emplace(photos[position].size, groups.size()).first->second;
    groups.resize(group_of.size());
    groups[group].push_back(position);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& left, const auto& right) { return left.size() > right.size(); });
  return groups;
}

bool is_shaped(const TensorSpec& spec, const Given& given, std::size_t input) {
  const auto is_given = [&](const Dimension& dimension) {
    return contains(given.dimensions, dimension.name, &GivenDimension::name);
  };
  return given.inputs[input].shape ||
         (spec.dimensions && std::any_of(spec.dimensions->begin() + 1, spec.dimensions->end(), is_given));
}

class PhotoWorkloads {
 public:
  PhotoWorkloads(Context& context, const Source& source, const InputFlags& flags)
      : context_(context),
        model_(source.description),
        flags_(flags),
        plan_(plan_photos(source, flags)),
        photos_(photos_of(flags)) {}

  Inputs read() {
    PhotoRecord& record = inputs_.photos.emplace(PhotoRecord{plan_.preprocessing, photos_.size()});
    std::size_t wanted = flags_.labels || flags_.reads_all ? SIZE_MAX : max_samples;
    for (const std::int64_t batch : flags_.batches)
      wanted = std::max(wanted, static_cast<std::size_t>(batch));
    PhotoPositions good;
    const auto examined_sizes = [&] {
      if (good.empty()) good = examine_photos(context_, photos_, wanted, record);
      return mapped(photos_, &PhotoFile::size);
    };
    // Labels come first, so that a slip in them is found before thousands of photos are looked at.
    if (flags_.labels) {
      LabelRequest request = label_request(model_, flags_, photos_.size(), mapped(photos_, &PhotoFile::name));
      request.photo_sizes = examined_sizes;
      plan_.others.labels = read_labels(*flags_.labels, request, plan_.others.notes);
    }
    examined_sizes();
    record.used = good.size();
    for (std::size_t photo = 0; photo < good.size() + record.skipped.size(); ++photo)
      plan_.others.opened.emplace_back(photos_[photo].path);

    spare_the_crop(good);
    record.preprocessing = plan_.preprocessing;
    if (plan_.question.empty()) plan_.question = depth_question(photos_, settings_of(plan_.preprocessing));

    const Preprocessing settings = parse_preprocessing(settings_of(plan_.preprocessing));
    if (settings.fit == Fit::native) {
      add_each_size(good);
    } else if (plan_.shaped.empty()) {
      add(given_at(settings.size, good), {});
    } else {
      add_shaped(settings.is_channels_last, good);
    }
    return std::move(inputs_);
  }

 private:
  std::shared_ptr<const Given> given_at(Size size, const PhotoPositions& positions) const {
    PixelSettings settings = settings_of(plan_.preprocessing);
    settings["size"] = format_size(size);
    const int threads = context_.machine.usable_cpus;
    Given given = with_photos(plan_.others, photos_, positions, plan_.inputs, settings, threads);
    given.has_pixels = true;
    if (!plan_.question.empty()) {
      given.guess = {plan_.question};
    } else if (has_guessed_values(plan_.preprocessing)) {
      const auto under = [files = given.photos->files, settings,
                          threads](const std::string& preset) -> std::optional<Array> {
        PixelSettings own = values_of_preset(preset);
        if (settings.at("colour") == "grey" && own.at("mean").find(',') != std::string::npos)
          return std::nullopt;
        own.insert(settings.begin(), settings.end());
        return photo_samples(files.whole().strings(), own, threads);
      };
      given.guess = {values_question, under, plan_.inputs.pixels};
      // What the user typed is not for a trial to override.
      if (std::ranges::any_of(std::array{"scale", "mean", "std", "colour"},
                              [&](const char* name) { return flags_.pixels.typed.contains(name); }))
        given.guess->samples_under = nullptr;
    }
    return std::make_shared<const Given>(std::move(given));
  }

  /// Photos that all have the tensor's size were made for it, and no crop is assumed for them.
  void spare_the_crop(const PhotoPositions& good) {
    auto& choices = plan_.preprocessing;
    const Size size = parse_preprocessing(settings_of(choices)).size;
    const auto is_assumed = [&](const char* name) {
      const auto choice = std::ranges::find(choices, name, &PixelChoice::name);
      return choice != choices.end() && choice->origin == assumed;
    };
    if (!is_assumed("fit") || !is_assumed("crop-ratio") ||
        !std::ranges::all_of(good, [&](std::size_t photo) { return photos_[photo].size == size; }))
      return;
    *std::ranges::find(choices, "crop-ratio", &PixelChoice::name) = {"crop-ratio", "1",
                                                                     "as the photos have that size"};
  }

  void add(const std::shared_ptr<const Given>& given, const std::map<std::string, std::int64_t>& dimensions) {
    for (Workload& workload : plan_workloads(model_, *given)) {
      workload.dimensions.insert(dimensions.begin(), dimensions.end());
      inputs_.workloads.push_back(std::move(workload));
      inputs_.given.push_back(given);
    }
  }

  void add_each_size(const PhotoPositions& good) {
    auto groups = by_size(photos_, good);
    if (groups.size() > max_native_sizes && !flags_.reads_all) {
      for (std::size_t group = max_native_sizes; group < groups.size(); ++group)
        inputs_.photos->used -= groups[group].size();
      plan_.others.notes.push_back(
          fmt::format("The photos have {} sizes, and only the {} commonest race; --size gives them all one.",
                      format_count(groups.size()), max_native_sizes));
      groups.resize(max_native_sizes);
    }
    for (const PhotoPositions& group : groups) {
      const Size size = photos_[group.front()].size;
      add(given_at(size, group), {{"height", size.height}, {"width", size.width}});
    }
  }

  void add_shaped(bool is_channels_last, const PhotoPositions& good) {
    std::vector<std::string> sizes;
    inputs_.workloads = plan_.shaped;
    for (const Workload& workload : plan_.shaped) {
      const auto side = [&](std::size_t axis) {
        return static_cast<int>(std::min<std::int64_t>(
            workload.inputs[plan_.inputs.pixels].shape[axis - (is_channels_last ? 1 : 0)], INT_MAX));
      };
      inputs_.given.push_back(given_at({side(3), side(2)}, good));
      add_once(sizes, format_size({side(3), side(2)}));
    }
    std::ranges::find(inputs_.photos->preprocessing, "size", &PixelChoice::name)->value = join(sizes, ",");
  }

  Context& context_;
  const ModelDescription& model_;
  const InputFlags& flags_;
  PhotoPlan plan_;
  std::vector<PhotoFile> photos_;
  Inputs inputs_;
};

}  // namespace

bool names_photos(const InputFlags& flags) {
  return !flags.photos.empty() || photo_as_input(flags) || (flags.data && holds_photos(*flags.data));
}

PhotoPlan plan_photos(const Source& source, InputFlags flags) {
  const ModelDescription& model = source.description;
  if (flags.labels && !flags.data) throw InputError("--labels needs --data, the samples that they label");
  const auto named = photo_as_input(flags);
  if (named) std::erase(flags.inputs, *named);
  if (flags.labels) flags.class_names.reset();
  flags.data = flags.labels = std::nullopt;

  const Given alone = read_given(model, flags);
  std::vector<std::size_t> open;
  for (std::size_t input = 0; input < model.inputs.size(); ++input) {
    if (!alone.inputs[input].has_values()) open.push_back(input);
  }
  PhotoPlan plan{find_photo_inputs(model, open)};
  const TensorSpec& spec = model.inputs[plan.inputs.pixels];
  if (named && *named != spec.name + "=" + value_of_input(*named))
    throw InputError("--input {}: the input that takes photos is \"{}\"", *named, spec.name);
  plan.others = read_given(model, flags, {plan.inputs.pixels, plan.inputs.size.value_or(plan.inputs.pixels)});

  std::optional<Shape> shape;
  if (is_shaped(spec, plan.others, plan.inputs.pixels)) {
    Given outline = plan.others;
    if (plan.inputs.size)
      outline.inputs[*plan.inputs.size].fill = Tensor::zeros(outline.inputs[*plan.inputs.size].dtype, {1});
    plan.shaped = plan_workloads(model, outline);
    shape = plan.shaped.front().inputs[plan.inputs.pixels].shape;
    if (shape->size() != 4)
      throw InputError("photos need 4 dimensions, and --shape gives \"{}\" {}", spec.name, shape->size());
  }
  const HubConfig config = flags.pixels.preset ? HubConfig{} : read_hub_config(source.folder);
  if (!config.gap.empty()) plan.others.notes.push_back(config.gap + '.');
  if (!config.gap.empty() && !flags.pixels.typed.contains("fit"))
    plan.question = config.gap + "; give --fit and --size to say how photos are to be resized in its place";
  if (!config.path.empty()) plan.others.opened.push_back(config.path);
  plan.preprocessing = choose_preprocessing(flags.pixels, model, plan.inputs, config, shape);
  return plan;
}

Inputs read_photo_inputs(Context& context, const Source& source, const InputFlags& flags) {
  return PhotoWorkloads(context, source, flags).read();
}

}  // namespace bakeoff
