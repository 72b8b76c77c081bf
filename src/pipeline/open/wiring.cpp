#include "pipeline/open/wiring.hpp"

#include <algorithm>
#include <numeric>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/open/source.hpp"

namespace bakeoff {
namespace {

/// As with output_0 and output_1 against output_1 and output_2, where a namesake is another tensor.
bool are_renumbered(const std::vector<std::string>& wanted, const std::vector<std::string>& offered) {
  const auto stem = [](const std::string& name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  };
  return !std::ranges::is_permutation(wanted, offered) && std::ranges::equal(wanted, offered, {}, stem, stem);
}

bool is_same_name(const std::string& left, const std::string& right) { return left == right; }

/// A dict's tensor is named for the dict and its key, as in "output_logits", and an export names it "logits".
bool is_kindred_name(const std::string& left, const std::string& right) {
  const auto ends = [](const std::string& whole, const std::string& key) {
    return !parse_integer(key) && ('_' + lower_case(whole)).ends_with('_' + lower_case(key));
  };
  return ends(left, right) || ends(right, left);
}

/// By name where there is a namesake, and the rest in their order. Both lists are equally long.
std::vector<std::size_t> pair_up(const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& offered) {
  std::vector<std::size_t> left(offered.size()), order(wanted.size(), SIZE_MAX);
  std::iota(left.begin(), left.end(), 0);
  if (are_renumbered(wanted, offered)) return left;
  const auto is_its_key = [](const std::string& one, const std::string& other) {
    return one == "output_" + other || other == "output_" + one ? is_kindred_name(one, other) : false;
  };
  for (const auto is_match : {is_same_name, +is_its_key, is_kindred_name}) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto is_namesake = [&](std::size_t place) { return is_match(wanted[i], offered[place]); };
      if (order[i] != SIZE_MAX || std::ranges::count_if(left, is_namesake) != 1) continue;
      order[i] = *std::ranges::find_if(left, is_namesake);
      std::erase(left, order[i]);
    }
  }
  auto next = left.begin();
  for (std::size_t& place : order) {
    if (place == SIZE_MAX) place = *next++;
  }
  return order;
}

/// Nothing where both hold their values alike, or one holds something other than real values.
std::optional<Recoding> recoding_between(const TensorSpec& from, const TensorSpec& to) {
  const auto is_real = [](const TensorSpec& spec) {
    return spec.dtype && (is_float(*spec.dtype) || spec.quantisation);
  };
  if (!is_real(from) || !is_real(to) || (from.dtype == to.dtype && from.quantisation == to.quantisation))
    return std::nullopt;
  return Recoding{from.quantisation, to.quantisation, *to.dtype};
}

}  // namespace

bool Wiring::recodes() const {
  const auto is_set = [](const auto& recoding) { return recoding.has_value(); };
  return std::ranges::any_of(input_recodings, is_set) || std::ranges::any_of(output_recodings, is_set);
}

Tensor Wiring::input_as_taken(std::size_t own, Tensor tensor) const {
  // Given a photo's path, the worker lays the pixels out itself.
  if (tensor.dtype == DType::string) return tensor;
  if (!moves.empty()) tensor = moved(std::move(tensor), moves[own]);
  return own < input_recodings.size() && input_recodings[own] ? (*input_recodings[own])(tensor)
                                                              : std::move(tensor);
}

Tensor Wiring::output_as_judged(std::size_t first, Tensor tensor) const {
  const bool is_recoded =
      first < output_recodings.size() && output_recodings[first] && tensor.dtype != DType::string;
  return is_recoded ? (*output_recodings[first])(tensor) : std::move(tensor);
}

Wiring wire(const Source& source, const Source& first) {
  const auto inputs = names_of(source.description.inputs);
  const auto first_inputs = names_of(first.description.inputs);
  if (inputs.size() != first_inputs.size()) {
    throw InputError("{} takes {} but {} takes {}; sources race only on the same inputs", source.path,
                     quoted_list(inputs), first.path, quoted_list(first_inputs));
  }
  Wiring wiring{.inputs = pair_up(inputs, first_inputs)};
  if (source.description.outputs.size() == first.description.outputs.size()) {
    wiring.outputs = pair_up(names_of(first.description.outputs), names_of(source.description.outputs));
  }
  const ModelDescription &own = source.description, &lead = first.description;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Such a model declares no type, and takes the one that it is given.
    wiring.input_recodings.push_back(own.from_example && !own.inputs[i].example
                                         ? std::nullopt
                                         : recoding_between(lead.inputs[wiring.inputs[i]], own.inputs[i]));
  }
  for (std::size_t i = 0; i < wiring.outputs.size(); ++i)
    wiring.output_recodings.push_back(recoding_between(own.outputs[wiring.outputs[i]], lead.outputs[i]));
  return wiring;
}

std::string pairing_note(const Source& source, const Source& first) {
  std::vector<std::string> pairs;
  const auto note = [&](const TensorSpec& own, const char* verb, const TensorSpec& other) {
    if (!is_kindred_name(own.name, other.name) && own.name != other.name)
      pairs.push_back(fmt::format("\"{}\" {} \"{}\"", own.name, verb, other.name));
  };
  const auto &inputs = source.wiring.inputs, &outputs = source.wiring.outputs;
  for (std::size_t i = 0; inputs.size() > 1 && i < inputs.size(); ++i)
    note(source.description.inputs[i], "is given", first.description.inputs[inputs[i]]);
  for (std::size_t i = 0; outputs.size() > 1 && i < outputs.size(); ++i)
    note(source.description.outputs[outputs[i]], "is compared with", first.description.outputs[i]);
  return pairs.empty() ? ""
                       : fmt::format("{} names its tensors differently, so they were paired in order: {}.",
                                     source.path, one_line(join(pairs), 400));
}

}  // namespace bakeoff
