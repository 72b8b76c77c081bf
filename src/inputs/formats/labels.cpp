#include "inputs/formats/labels.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/files.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/file_join.hpp"
#include "inputs/formats/picture_labels.hpp"
#include "inputs/formats/table.hpp"

namespace bakeoff {
namespace {

/// Returns nothing unless each row has a single 1 among zeros.
std::optional<Tensor> from_one_hot(const Tensor& rows) {
  Tensor labels = Tensor::zeros(DType::int64, {rows.shape[0]});
  const std::size_t classes = rows.size() / labels.size();
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const std::vector<double> values = Numbers(rows).part(row * classes, classes).copy();
    if (std::ranges::count(values, 1) != 1 || std::ranges::count(values, 0) + 1 != std::ssize(values))
      return std::nullopt;
    labels.set(row, static_cast<double>(std::ranges::find(values, 1) - values.begin()));
  }
  return labels;
}

/// The name of the folder that each sample's file is in.
Tensor from_folders(const fs::path& path, const std::vector<std::string>& files) {
  if (files.empty())
    throw InputError("--labels {} is a folder, so --data must be a folder with one sample in each file",
                     path.string());
  std::multimap<std::string, std::string> classes_of;
  for (const auto& folder : glob(path / "*")) {
    for (const auto& file : list_folder(folder)) classes_of.emplace(file.filename(), folder.filename());
  }
  std::vector<std::string> names;
  for (const fs::path file : files) {
    const auto [first, last] = classes_of.equal_range(file.filename());
    if (std::error_code ignored; file.has_parent_path() && fs::exists(path / file, ignored)) {
      names.push_back(*file.begin());
    } else if (std::distance(first, last) == 1) {
      names.push_back(first->second);
    } else {
      throw InputError("{} is in {} of the class folders in {}", file.string(),
                       first == last ? "none" : "several", path.string());
    }
  }
  return Tensor::of_strings({std::ssize(names)}, names);
}

/// Labels that name no files follow the files' names, whatever order the samples are taken in.
Array in_order_of_files(Array labels, const std::vector<std::string>& files) {
  std::vector<std::size_t> sorted(files.size()), places(files.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, is_before_by_name,
                    [&](std::size_t file) -> const std::string& { return files[file]; });
  for (std::size_t place = 0; place < sorted.size(); ++place) places[sorted[place]] = place;
  return picked_rows(std::move(labels), std::make_shared<const std::vector<std::size_t>>(std::move(places)));
}

/// The array has a row for each sample.
Array from_file(const fs::path& path, const LabelRequest& request, std::vector<std::string>& notes) {
  Array rows;
  FoundLabels found;
  if (auto arrays = open_arrays_if_any(path); arrays.empty()) {
    found = parse_table(path, true, [&](std::string_view text) { return table_labels(text, request); });
    rows = Array::of(std::move(found.classes));
  } else {
    rows = arrays.size() == 1 ? std::move(arrays.front()) : Array::of(read_array(path));
  }
  if (rows.shape.empty() || element_count(rows.shape) == request.samples)
    rows.shape = {static_cast<std::int64_t>(element_count(rows.shape))};
  if (rows.row_count() != request.samples)
    throw InputError("{} has {} for {}", path.string(), count_of(rows.row_count(), "label"),
                     count_of(request.samples, "sample"));
  if (element_count(rows.shape) == 0) throw InputError("{} has no labels", path.string());
  if (!found.note.empty()) notes.push_back(found.note);
  if (found.is_joined || request.files.size() < 2) return rows;
  notes.emplace_back(
      "The labels name no files, so they were taken to follow the files' names, with 2 before 10.");
  return in_order_of_files(std::move(rows), request.files);
}

Labels labels_by_row(LabelKind kind, Array rows, const LabelRequest& request) {
  return labels_of_kind(
      kind,
      [rows = std::move(rows)](std::size_t position) {
        Tensor row = rows.rows(position, 1);
        row.shape.erase(row.shape.begin());
        return row;
      },
      request);
}

/// For the user's own metric, a file that is named as its sample is gives its array, or else its path.
std::optional<Labels> from_namesakes(const fs::path& folder, const LabelRequest& request) {
  const std::vector<fs::path> files = label_files(folder, "", request.files);
  if (files.empty() || std::ranges::any_of(files, [&](const fs::path& file) {
        return !file.has_filename() || file != folder / file.filename();
      }))
    return std::nullopt;
  Labels labels = labels_of_kind(
      LabelKind::anything,
      [files](std::size_t position) {
        const fs::path& file = files.at(position);
        return open_arrays_if_any(file).empty() ? Tensor::of_strings({}, {fs::absolute(file)})
                                                : read_array(file);
      },
      request);
  labels.opened = files;
  return labels;
}

Labels masks_in(const fs::path& path, const Array& rows, const Shape& sides, const LabelRequest& request,
                std::vector<std::string>& notes) {
  const auto read = [rows, sides](std::size_t position) {
    auto mask = cast(rows.rows(position, 1), DType::int32);
    if (!mask) throw InputError("its pixels are not the numbers of classes; --metric scores other labels");
    mask->shape = sides;
    return std::move(*mask);
  };
  return masks_from(
      read, [&](std::size_t sample) { return fmt::format("mask {} of {}", sample + 1, path.string()); },
      request, notes);
}

/// Returns nothing unless each cell lists some of the model's classes, and one lists none or several.
std::optional<Tensor> from_listed_names(const Tensor& cells, const ClassNames& names) {
  const std::size_t classes = names.all().size();
  Tensor rows = Tensor::zeros(DType::uint8,
                              {static_cast<std::int64_t>(cells.size()), static_cast<std::int64_t>(classes)});
  for (std::size_t row = 0; std::string cell : cells.strings()) {
    if (!names.knows(cell))
      std::ranges::replace_if(
          cell, [](char mark) { return mark == ',' || mark == '|'; }, ';');
    for (const std::string& word : split(cell, ';')) {
      const auto numbers = names.numbers_of(std::string(trim(word)));
      if (numbers.size() == 1)
        rows.set(row * classes + static_cast<std::size_t>(numbers.front()), 1);
      else if (!trim(word).empty())
        return std::nullopt;
    }
    ++row;
  }
  return classes == 0 || from_one_hot(rows) ? std::nullopt : std::optional(rows);
}

/// Nothing if the names say nothing of these words.
std::optional<std::vector<std::int64_t>> numbers_by_name(const fs::path& path,
                                                         const std::vector<std::string>& words,
                                                         const ClassNames& names) {
  std::map<std::string, std::vector<std::int64_t>> numbers;
  for (const std::string& word : words) numbers.try_emplace(word);
  for (auto& [word, own] : numbers) own = names.numbers_of(word);
  const auto is_known = [](const auto& entry) { return !entry.second.empty(); };
  const auto is_number = [](const auto& entry) { return parse_integer(entry.first).has_value(); };
  if (std::ranges::all_of(numbers, is_number)) {
    // A number is a class's own, unless it is all of a name.
    const auto is_whole_name = [&](const auto& entry) {
      return std::ranges::count(names.all(), entry.first) == 1;
    };
    if (!std::ranges::all_of(numbers, is_whole_name) &&
        !(names.are_given() && std::ranges::all_of(numbers, is_known)))
      return std::nullopt;
  }
  if (!names.are_given() && std::ranges::none_of(numbers, is_known)) return std::nullopt;
  std::vector<std::int64_t> classes;
  for (const std::string& word : words) {
    const std::vector<std::int64_t>& own = numbers[word];
    if (own.size() != 1 && names.are_given())
      throw InputError("{} has the class \"{}\", which is on {} of --class-names", path.string(), word,
                       own.empty() ? "no line" : "several lines");
    if (own.size() != 1)
      throw InputError(
          "{} has the class \"{}\", which is {} of the model's ({}); give --class-names with a line for each",
          path.string(), word, own.empty() ? "none" : "several", one_line(quoted_list(names.all()), 120));
    classes.push_back(own.front());
  }
  return classes;
}

Labels classes_in(const fs::path& path, const Tensor& found, bool is_folder, const LabelRequest& request,
                  std::vector<std::string>& notes) {
  Labels labels{
      .names = request.names.all(), .files = request.files, .are_names_given = request.names.are_given()};
  if (found.dtype != DType::string) {
    const auto classes = cast(found, DType::int64);
    if (!classes)
      throw InputError(
          "{} has labels that are not whole numbers; give --task ranker or --metric to score them",
          path.string());
    for (const double number : classes->numbers())
      labels.classes.push_back(static_cast<std::int64_t>(std::clamp(number, -0x1p61, 0x1p61)));
    return labels;
  }
  const auto words = found.strings();
  if (auto classes = numbers_by_name(path, words, request.names)) {
    if (!labels.are_names_given)
      notes.emplace_back("The classes are numbered as the model's own names for them are.");
    labels.classes = std::move(*classes);
    labels.form = LabelForm::named;
    return labels;
  }
  const std::set<std::string> sorted(words.begin(), words.end());
  labels.names = {sorted.begin(), sorted.end()};
  labels.are_names_given = false;
  labels.form = is_folder ? LabelForm::folders : LabelForm::words;
  for (const auto& word : words)
    labels.classes.push_back(std::ranges::lower_bound(labels.names, word) - labels.names.begin());
  return labels;
}

Labels labels_in(const fs::path& path, const Array& rows, const LabelRequest& request,
                 std::vector<std::string>& notes) {
  if (request.takes_anything) return labels_by_row(LabelKind::anything, rows, request);
  Shape sides(rows.shape.begin() + 1, rows.shape.end());
  std::erase(sides, 1);
  if (sides.size() == 2 && request.may_be_masks) return masks_in(path, rows, sides, request, notes);

  Tensor found = rows.whole();
  if (found.dtype == DType::string && sides.empty()) {
    const auto sets = request.wants_class_sets ? from_listed_names(found, request.names) : std::nullopt;
    return sets ? labels_by_row(LabelKind::class_sets, Array::of(*sets), request)
                : classes_in(path, found, false, request, notes);
  }
  const std::vector<double> values =
      found.dtype == DType::string ? std::vector<double>{NAN} : found.numbers();
  const bool is_binary = std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; });
  if (sides.empty() && request.wants_scores && !(is_binary && request.may_be_binary)) {
    if (const auto stray =
            std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
        stray != values.end())
      throw InputError("{} has no score for sample {}", path.string(), stray - values.begin() + 1);
    return labels_by_row(LabelKind::scores, Array::of(std::move(found)), request);
  }
  if (sides.empty()) return classes_in(path, found, false, request, notes);
  if (sides.size() > 1 || !is_binary)
    throw InputError(
        "--labels has shape {}; it needs a class or a row of 0 and 1 for each sample, unless --metric scores "
        "it",
        format_shape(rows.shape));
  if (const auto classes = from_one_hot(found)) return classes_in(path, *classes, false, request, notes);
  return labels_by_row(LabelKind::class_sets, Array::of(std::move(found)), request);
}

}  // namespace

Labels labels_of_kind(LabelKind kind, std::function<Tensor(std::size_t)> read, const LabelRequest& request) {
  Labels labels{.names = request.names.all(),
                .positions = std::vector<std::size_t>(request.samples),
                .files = request.files,
                .kind = kind,
                .read = std::move(read)};
  std::iota(labels.positions.begin(), labels.positions.end(), 0);
  return labels;
}

Labels read_labels(const fs::path& path, const LabelRequest& request, std::vector<std::string>& notes) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    auto boxes = read_coco_boxes(path, request, notes);
    return boxes ? std::move(*boxes) : labels_in(path, from_file(path, request, notes), request, notes);
  }
  auto labels = request.takes_anything ? from_namesakes(path, request) : std::nullopt;
  if (!labels) labels = read_yolo_boxes(path, request, notes);
  if (!labels) labels = read_masks(path, request, notes);
  if (labels) return std::move(*labels);
  const Tensor names = from_folders(path, request.files);
  return request.takes_anything ? labels_by_row(LabelKind::anything, Array::of(names), request)
                                : classes_in(path, names, true, request, notes);
}

}  // namespace bakeoff
