#include "pipeline/open/text.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/data_set.hpp"
#include "inputs/formats/file_join.hpp"
#include "inputs/formats/labels.hpp"
#include "inputs/formats/texts.hpp"
#include "inputs/workload/photo_files.hpp"
#include "pipeline/open/tokens.hpp"

namespace bakeoff {
namespace {

const Dimension& length_of(const TensorSpec& spec) { return (*spec.dimensions)[1 - spec.batch_axis]; }

/// Where only a call can tell the outputs, a config with one class does.
bool gives_one_score(const ModelDescription& model) {
  if (std::ranges::none_of(model.outputs,
                           [](const TensorSpec& output) { return output.dimensions.has_value(); }))
    return model.class_names.size() == 1;
  return std::ranges::any_of(model.outputs, [](const TensorSpec& output) {
    return output.dtype && is_float(*output.dtype) && output.dimensions &&
           (output.dimensions->size() == 1 ||
            (output.dimensions->size() == 2 && output.dimensions->back().size == 1));
  });
}

bool may_hold_text(const std::optional<fs::path>& data) {
  std::error_code ignored;
  return data && fs::is_regular_file(*data, ignored) && !is_photo(*data) && open_arrays_if_any(*data).empty();
}

/// Cutting or padding tokens afterwards would lose the closing token, so each length is tokenised anew.
class TextWorkloads {
 public:
  TextWorkloads(const Opener& opener, const Source& source, const InputFlags& flags, Texts texts)
      : opener_(opener), model_(source.description), flags_(flags), texts_(std::move(texts)) {
    subject_ = flags.data ? flags.data->string() : "the sample";
    const auto tokenizer = flags.tokenizer ? flags.tokenizer : source.tokenizer;
    if (!tokenizer)
      throw InputError("{} is text, and there is no tokenizer.json beside the model; give --tokenizer FILE",
                       subject_);
    require_file(*tokenizer);
    tokenizer_ = fs::absolute(*tokenizer);
    if (std::ranges::none_of(model_.inputs, takes_tokens))
      throw InputError("{} is text, and the model has no input of shape [batch, tokens]", subject_);
    if (flags.labels) {
      LabelRequest request = label_request(model_, flags, texts_.samples.size(), {});
      if (!flags.label_kind)
        request.wants_scores = texts_.samples.front().size() == 2 && gives_one_score(model_);
      labels_ = read_labels(*flags.labels, request, texts_.notes);
    }
    if (flags.class_names && !flags.labels) throw InputError("--class-names needs --labels");
    flags_.reads_all = flags.reads_all || flags.labels;
    if (!flags_.reads_all) texts_.samples.resize(std::min(texts_.samples.size(), max_samples));
    flags_.data = flags_.labels = flags_.class_names = std::nullopt;
    flags_.photos.clear();
    shared_texts_ = std::make_shared<const std::vector<std::vector<std::string>>>(std::move(texts_.samples));
    others_ = read_given(model_, flags_);
  }

  Inputs read() {
    const auto tokens = std::ranges::find_if(model_.inputs, takes_tokens);
    const auto index = static_cast<std::size_t>(tokens - model_.inputs.begin());
    const Dimension& length = length_of(*tokens);
    Inputs inputs;
    if (!length.size && !others_.inputs[index].shape &&
        !contains(others_.dimensions, length.name, &GivenDimension::name)) {
      const auto given = given_at(std::nullopt);
      inputs.workloads = plan_workloads(model_, *given);
      inputs.given.assign(inputs.workloads.size(), given);
    } else {
      inputs.workloads = plan_workloads(model_, others_);
      for (const Workload& workload : inputs.workloads) inputs.given.push_back(given_for(workload, index));
    }
    return inputs;
  }

 private:
  std::shared_ptr<const Given> given_for(const Workload& workload, std::size_t tokens) {
    const auto length_in = [&](std::size_t input) {
      return workload.inputs[input].shape[1 - workload.inputs[input].batch_axis];
    };
    auto& given = by_length_[length_in(tokens)];
    if (!given) given = given_at(length_in(tokens));
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      if (given->inputs[i].samples && length_in(i) != length_in(tokens))
        throw InputError("inputs \"{}\" and \"{}\" must have one length to take text",
                         model_.inputs[tokens].name, model_.inputs[i].name);
    }
    return given;
  }

  std::shared_ptr<const Given> given_at(std::optional<std::int64_t> length) const {
    std::vector<TensorSpec> wanted;
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) {
      if (takes_tokens(model_.inputs[i]) && !others_.inputs[i].has_values())
        wanted.push_back(model_.inputs[i]);
    }
    const Tokens made = tokenise(opener_, tokenizer_, wanted, *shared_texts_, length, subject_);
    InputFlags flags = flags_;
    flags.data = made.file;
    Given given = read_given(model_, flags);
    given.labels = labels_;
    given.texts = shared_texts_;
    append(given.notes, texts_.notes);
    append(given.notes, made.notes);
    append(given.opened, made.opened);
    return std::make_shared<const Given>(std::move(given));
  }

  const Opener& opener_;
  const ModelDescription& model_;
  InputFlags flags_;
  Texts texts_;
  std::shared_ptr<const std::vector<std::vector<std::string>>> shared_texts_;
  std::string subject_;
  fs::path tokenizer_;
  std::optional<Labels> labels_;
  Given others_;  ///< What the flags give the inputs besides the text.
  std::map<std::int64_t, std::shared_ptr<const Given>> by_length_;
};

}  // namespace

Texts typed_texts(const std::vector<std::string>& operands) {
  const auto names_file = [](const std::string& text) {
    std::error_code ignored;
    return fs::exists(text, ignored) ||
           (text.find_first_of(" \t") == text.npos && (has_extension(text) || text.find('/') != text.npos));
  };
  Texts texts;
  if (const auto file = std::ranges::find_if(operands, names_file); file != operands.end()) {
    require_source(*file);
    return texts;
  }
  for (const std::string& operand : operands) {
    if (!is_utf8(operand) || trim(operand).empty())
      throw InputError("the text \"{}\" is empty, or is not UTF-8", one_line(operand, 40));
    const std::size_t parts = texts.samples.emplace_back(split(operand, '\t')).size();
    if (parts > 2 || parts != texts.samples.front().size())
      throw InputError("each sample must be one text, or each two texts with a tab between them");
  }
  return texts;
}

std::optional<Inputs> read_text_inputs(const Opener& opener, const Source& source, const InputFlags& flags) {
  if (!takes_text(source, flags)) return std::nullopt;
  Texts texts =
      may_hold_text(flags.data)
          ? read_texts(*flags.data, {flags.text_columns, flags.reads_all || flags.labels,
                                     flags.has_labels_in_data(), class_names_for(source.description, flags)})
          : typed_texts(flags.photos);
  if (texts.samples.empty()) return std::nullopt;
  return TextWorkloads(opener, source, flags, std::move(texts)).read();
}

}  // namespace bakeoff
