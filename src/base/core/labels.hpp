// Labels are the right answers to a data set's samples, with the output that they are held against.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <filesystem>
#include <functional>
#include <map>
#include "base/core/quantisation.hpp"

namespace bakeoff {

/// What a sample's label is. All but the first are tensors that Labels::read gives.
enum class LabelKind {
  classes,
  class_sets,  ///< It has a 0 or a 1 for each class.
  scores,      ///< It is one number.
  boxes,       ///< Each row is x1, y1, x2 and y2 in the photo's pixels, the class, and 1 for a crowd.
  masks,       ///< It has a class for each pixel, or -1 where the pixel does not count.
  anything,    ///< Only the user's own metric knows what it means.
};
inline constexpr std::size_t box_label_columns = 6;

/// How the user gave the classes.
enum class LabelForm {
  numbers,
  named,    ///< The model's class names have turned words into numbers.
  folders,  ///< Here and for `words`, a number is only a place among the sorted names.
  words,
};

/// The output that holds a classifier's answers.
struct ScoredOutput {
  std::size_t index = 0;
  std::string name;
  std::size_t scores = 0;  ///< A sample has this many: 0 if it gives the class itself, 1 for a choice of two.
  bool is_text = false;    ///< It gives the class's name.
  bool is_sigmoid = false;  ///< Each score is a probability by itself.
  std::optional<Quantisation> quantisation;

  /// Returns 0 if the output does not tell.
  std::size_t classes() const { return scores == 1 ? 2 : scores; }
};

struct Labels {
  std::vector<std::int64_t> classes;  ///< Each sample has one.
  std::vector<std::string> names;     ///< The index is the class's number. There may be none.
  LabelForm form = LabelForm::numbers;
  /// These say where each sample stands in the user's data. There are none if no sample was left out.
  std::vector<std::size_t> positions;
  std::vector<std::string> files;  ///< If each sample is a file, these are their names by that position.
  bool are_names_given = false;    ///< They come from --class-names.
  ScoredOutput output;             ///< It is set once the labels are bound to the model; see Binding.

  LabelKind kind = LabelKind::classes;
  /// Gives the label at a position, unless they are classes. `positions` is then never empty.
  std::function<Tensor(std::size_t position)> read;
  /// These are the classes that boxes or masks have, in rising order, with the names that the labels give
  /// them.
  std::map<std::int64_t, std::string> categories;
  std::vector<std::filesystem::path> opened;  ///< These files were read from a folder.

  std::size_t size() const { return kind == LabelKind::classes ? classes.size() : positions.size(); }
  std::size_t position_of(std::size_t sample) const { return positions.empty() ? sample : positions[sample]; }
  std::string name_of(std::size_t sample) const {
    return files.empty() ? std::to_string(position_of(sample)) : files[position_of(sample)];
  }
};

/// One way to hold labels against a model's outputs. The model's answers bear one of them out.
struct Binding {
  ScoredOutput output;
  std::map<std::int64_t, std::int64_t> numbers;  ///< The model's class for each of the labels'.
  std::string convention;  ///< This says it in words, and is empty if the numbers are the labels' own.
  bool is_usual = false;   ///< It holds unless the answers show that another does.
};

}  // namespace bakeoff
