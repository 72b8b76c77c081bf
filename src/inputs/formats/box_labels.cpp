#include "inputs/formats/picture_labels.hpp"

#include <sstream>

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/encoding.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/file_join.hpp"

namespace bakeoff {

/// Tools write an id as a number or as text, and a flag as a number or as a truth value.
struct CocoScalar {
  std::string text;
};
void from_json(const Json& json, CocoScalar& value) {
  value.text = json.is_string() ? json.get<std::string>() : dump(json);
  // pandas writes 1 as 1.0 in a column that has gaps.
  if (json.is_number_float() && value.text.ends_with(".0")) value.text.resize(value.text.size() - 2);
}

struct CocoImage {
  CocoScalar id;
  std::string file_name;
  double width = 0, height = 0;
};
struct CocoAnnotation {
  CocoScalar image_id, iscrowd;
  std::optional<std::int64_t> category_id;
  std::vector<double> bbox;
};
struct CocoCategory {
  std::int64_t id = 0;
  std::string name;
};
struct CocoFile {
  std::vector<CocoImage> images;
  std::vector<CocoAnnotation> annotations;
  std::vector<CocoCategory> categories;
};
BAKEOFF_FIELDS(CocoImage, id, file_name, width, height)
BAKEOFF_FIELDS(CocoAnnotation, image_id, iscrowd, category_id, bbox)
BAKEOFF_FIELDS(CocoCategory, id, name)
BAKEOFF_FIELDS(CocoFile, images, annotations, categories)

namespace {

constexpr std::size_t max_coco_bytes = 1 << 30, max_yolo_bytes = 16 << 20;

/// Each photo has its boxes' rows, one after the other.
using BoxRows = std::vector<std::vector<double>>;

Labels boxes_from(BoxRows rows, const LabelRequest& request) {
  if (std::ranges::all_of(rows, &std::vector<double>::empty))
    throw InputError("it has no box for any of the photos");
  const auto all = std::make_shared<const BoxRows>(std::move(rows));
  const auto read = [all](std::size_t position) {
    const std::vector<double>& own = all->at(position);
    return Tensor::of(DType::float64,
                      {static_cast<std::int64_t>(own.size() / box_label_columns), box_label_columns}, own);
  };
  Labels labels = labels_of_kind(LabelKind::boxes, read, request);
  for (const auto& photo : *all) {
    for (std::size_t at = 4; at < photo.size(); at += box_label_columns)
      labels.categories.try_emplace(static_cast<std::int64_t>(photo[at]));
  }
  return labels;
}

/// Boxes follow a photo that was resized after it was labelled.
std::pair<double, double> coco_scale(const CocoImage& image, Size size) {
  if (image.width <= 0 || image.height <= 0 || size.width == 0) return {1, 1};
  const double across = size.width / image.width, down = size.height / image.height;
  if (std::abs(across * image.height - size.height) > 1.5 + 0.02 * size.height) {
    throw InputError(
        "it has {} as {}x{}, and the photo is {}x{}{}", image.file_name, image.width, image.height,
        size.width, size.height,
        image.width == size.height && image.height == size.width
            ? "; if its EXIF tag turns it and the boxes are for the stored pixels, give --exif ignore"
            : "");
  }
  return {across, down};
}

Labels coco_labels(const CocoFile& coco, const LabelRequest& request, std::vector<std::string>& notes) {
  if (!request.photo_sizes) throw InputError("its boxes need photos as --data");
  const FileJoin join = join_files(mapped(coco.images, &CocoImage::file_name), request.files);
  std::map<std::string, std::size_t> photo_of;
  for (std::size_t photo = 0; photo < request.files.size(); ++photo) {
    if (join.rows[photo].empty())
      throw InputError("its images are only {} of the {}, and not {}", format_count(join.named),
                       count_of(request.files.size(), "photo"), request.files[photo]);
    const CocoImage& image = coco.images[join.rows[photo].front()];
    if (join.rows[photo].size() > 1 || !photo_of.emplace(image.id.text, photo).second)
      throw InputError(
          "its image {} is not one photo's alone; give each an id of its own and a name with its folder",
          image.file_name);
  }
  const std::vector<Size> sizes = request.photo_sizes();
  BoxRows rows(request.files.size());
  bool is_scaled = false;
  for (const CocoAnnotation& own : coco.annotations) {
    const auto photo = photo_of.find(own.image_id.text);
    if (photo == photo_of.end()) continue;
    const CocoImage& image = coco.images[join.rows[photo->second].front()];
    if (own.bbox.size() != 4 || !own.category_id || own.bbox[2] < 0 || own.bbox[3] < 0)
      throw InputError("an annotation of {} lacks a category_id, or a bbox of x, y, width and height",
                       image.file_name);
    const auto [across, down] = coco_scale(image, sizes[photo->second]);
    is_scaled = is_scaled || across != 1 || down != 1;
    const bool is_crowd = own.iscrowd.text == "1" || own.iscrowd.text == "true";
    append(rows[photo->second],
           std::array{own.bbox[0] * across, own.bbox[1] * down, (own.bbox[0] + own.bbox[2]) * across,
                      (own.bbox[1] + own.bbox[3]) * down, static_cast<double>(*own.category_id),
                      is_crowd ? 1.0 : 0.0});
  }
  if (is_scaled)
    notes.emplace_back(
        "Some photos have another size than the labels state, so their boxes were scaled to them.");
  if (join.named < coco.images.size())
    notes.push_back(fmt::format("The labels have {}, of which {} are in --data.",
                                count_of(coco.images.size(), "image"), format_count(join.named)));
  Labels labels = boxes_from(std::move(rows), request);
  labels.form = LabelForm::named;
  for (const CocoCategory& category : coco.categories) labels.categories[category.id] = category.name;
  return labels;
}

/// A line is a class and a box's centre and size, or a class and the points of an outline.
std::array<double, box_label_columns> yolo_box(const std::string& line, Size size) {
  std::vector<double> values;
  std::istringstream words(line);
  for (std::string word; words >> word;) values.push_back(parse_number(word).value_or(NAN));
  const auto is_share = [](double value) { return value > -0.1 && value < 1.1; };
  if (values.size() < 5 || values.size() % 2 == 0 || !(values[0] >= 0 && values[0] < 1e9) ||
      values[0] != std::floor(values[0]) || !std::all_of(values.begin() + 1, values.end(), is_share))
    throw InputError("it is not a class's number and then a centre and a size from 0 to 1: {}",
                     one_line(line, 80));
  if (values.size() == 5)
    values = {values[0], values[1] - values[3] / 2, values[2] - values[4] / 2, values[1] + values[3] / 2,
              values[2] + values[4] / 2};
  std::array box{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL, values[0], 0.0};
  for (std::size_t at = 1; at < values.size(); ++at) {
    const std::size_t axis = (at - 1) % 2;
    const double position = values[at] * (axis == 0 ? size.width : size.height);
    box.at(axis) = std::min(box.at(axis), position);
    box.at(axis + 2) = std::max(box.at(axis + 2), position);
  }
  return box;
}

std::vector<double> yolo_rows(const fs::path& file, Size size) {
  std::vector<double> rows;
  std::string bytes;
  std::size_t number = 0;
  try {
    for (const std::string& line : split(decode_text(read_into(bytes, file, max_yolo_bytes)), '\n')) {
      ++number;
      if (!trim(line).empty()) append(rows, yolo_box(line, size));
    }
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", file.filename().string(), number > 0 ? fmt::format(", line {}", number) : "",
                     error.what());
  }
  return rows;
}

}  // namespace

std::optional<Labels> read_coco_boxes(const fs::path& file, const LabelRequest& request,
                                      std::vector<std::string>& notes) {
  if (lower_case(file.extension()) != ".json") return std::nullopt;
  try {
    std::string bytes;
    const std::string text = decode_text(read_into(bytes, file, max_coco_bytes));
    if (trim(text).starts_with('[') && text.find("\"bbox\"") != text.npos)
      throw InputError(
          "it is a list of detections, and labels are COCO's file of images, annotations and categories");
    if (text.find("\"images\"") == text.npos && text.find("\"annotations\"") == text.npos)
      return std::nullopt;
    return coco_labels(read_json<CocoFile>(text), request, notes);
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", file.string(), error.what());
  } catch (const Json::exception& error) {
    throw InputError("cannot use {}: it is not COCO's JSON: {}", file.string(), error.what());
  }
}

std::optional<Labels> read_yolo_boxes(const fs::path& folder, const LabelRequest& request,
                                      std::vector<std::string>& notes) {
  if (!request.photo_sizes || !request.may_be_boxes) return std::nullopt;
  const std::vector<fs::path> files = label_files(folder, ".txt", request.files);
  if (std::ranges::all_of(files, &fs::path::empty)) return std::nullopt;
  const std::vector<Size> sizes = request.photo_sizes();
  std::vector<fs::path> opened;
  BoxRows rows(files.size());
  try {
    for (std::size_t photo = 0; photo < files.size(); ++photo) {
      if (!files[photo].empty()) rows[photo] = yolo_rows(opened.emplace_back(files[photo]), sizes[photo]);
    }
    if (opened.size() < files.size())
      notes.push_back(
          fmt::format("The labels have no file for {}, which in YOLO's format means that there is no object.",
                      count_of(files.size() - opened.size(), "photo")));
    Labels labels = boxes_from(std::move(rows), request);
    labels.opened = std::move(opened);
    return labels;
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", folder.string(), error.what());
  }
}

}  // namespace bakeoff
