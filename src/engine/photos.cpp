#include "engine/photos.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/data_set.hpp"
#include "data/labels.hpp"
#include "data/photo_samples.hpp"
#include "os/threads.hpp"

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
    return std::ranges::count(given.dimensions, dimension.name, &GivenDimension::name) > 0;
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
    if (flags_.labels) {
      std::vector<std::string> names;
      names.reserve(photos_.size());
      for (const PhotoFile& photo : photos_) names.push_back(photo.name);
      plan_.others.labels = read_labels(*flags_.labels, names.size(), names, flags_.class_names);
    }
    PhotoRecord& record = inputs_.photos.emplace(PhotoRecord{plan_.preprocessing, photos_.size()});
    std::size_t wanted = flags_.labels || flags_.reads_all ? SIZE_MAX : max_samples;
    for (const std::int64_t batch : flags_.batches)
      wanted = std::max(wanted, static_cast<std::size_t>(batch));
    const PhotoPositions good = examine_photos(context_, photos_, wanted, record);
    record.used = good.size();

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
    return std::make_shared<const Given>(
        with_photos(plan_.others, photos_, positions, plan_.inputs, settings, context_.machine.usable_cpus));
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
  plan.others.notes.insert(plan.others.notes.end(), config.notes.begin(), config.notes.end());
  plan.preprocessing = choose_preprocessing(flags.pixels, model, plan.inputs, config, shape);
  return plan;
}

Inputs read_photo_inputs(Context& context, const Source& source, const InputFlags& flags) {
  return PhotoWorkloads(context, source, flags).read();
}

}  // namespace bakeoff
