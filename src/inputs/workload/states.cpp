#include "inputs/workload/states.hpp"

#include <algorithm>
#include <regex>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// What the model leaves open is settled by its first answer.
bool may_feed(const TensorSpec& output, const TensorSpec& input) {
  const auto fits = [](const Dimension& one, const Dimension& other) {
    return !one.size || !other.size || one.size == other.size;
  };
  return output.dtype == input.dtype && output.container == Container::tensor &&
         input.container == Container::tensor && input.dtype != DType::string &&
         (!output.dimensions || !input.dimensions ||
          std::ranges::equal(*output.dimensions, *input.dimensions, fits));
}

/// Returns "h" for "h0", "hn" and "new_h", and nothing for a name that does not suggest state.
std::string state_stem(const std::string& name) {
  static const std::regex affixes(
      R"(^(new|next|prev|last|init|initial|in|out|input|output)[_.]|[_.](new|next|prev|in|out|input|output|n)(?=$|[_.\d]))");
  static const std::regex ending("^(state|[hc])[n0]$"),
      state(R"(^[hc]x?[_.]?\d*$|state|cache|hidden|memory|buffer)");
  const std::string stem =
      std::regex_replace(std::regex_replace(lower_case(name.substr(0, 200)), affixes, ""), ending, "$1");
  return std::regex_search(stem, state) ? stem : "";
}

StateLink link_named(const ModelDescription& model, const std::string& text) {
  const auto inputs = names_of(model.inputs), outputs = names_of(model.outputs);
  // Names may hold '=' themselves.
  for (std::size_t mark = text.find('='); mark != std::string::npos; mark = text.find('=', mark + 1)) {
    const auto input =
        static_cast<std::size_t>(std::ranges::find(inputs, text.substr(0, mark)) - inputs.begin());
    if (input == inputs.size()) continue;
    const std::string name = text.substr(mark + 1);
    if (const auto output = std::ranges::find(outputs, name); output != outputs.end())
      return {input, static_cast<std::size_t>(output - outputs.begin())};
    if (const auto place = parse_integer(name);
        place >= 0 && (outputs.empty() || place < std::ssize(outputs)))
      return {input, static_cast<std::size_t>(*place)};
  }
  throw InputError("--state {} is not INPUT=OUTPUT; the model's inputs are {}, and its outputs {}", text,
                   quoted_list(inputs),
                   outputs.empty() ? "have numbers from 0" : "are " + quoted_list(outputs));
}

void start_from_zeros(const TensorSpec& spec, InputFlags& flags) {
  const auto has = [](const std::vector<std::string>& typed, const std::string& name) {
    return std::ranges::any_of(typed, [&](const std::string& text) { return text.starts_with(name + '='); });
  };
  if (has(flags.inputs, spec.name)) return;
  flags.inputs.push_back(spec.name + "=0");
  // A state's one open axis counts the streams, wherever it stands.
  const auto dimensions = spec.dimensions.value_or(std::vector<Dimension>{});
  const auto is_open = [](const Dimension& dimension) { return !dimension.size; };
  if (!has(flags.shapes, spec.name) && std::ranges::count_if(dimensions, is_open) == 1 &&
      !has(flags.dimensions, std::ranges::find_if(dimensions, is_open)->name))
    flags.shapes.push_back(spec.name + '=' + format_shape(mapped(dimensions, [](const Dimension& own) {
                             return own.size.value_or(1);
                           })));
}

}  // namespace

std::vector<StateLink> link_states(const ModelDescription& model, InputFlags& flags) {
  std::vector<StateLink> links;
  for (const std::string& text : flags.stream.states) {
    const StateLink link = link_named(model, text);
    const TensorSpec& input = model.inputs[link.input];
    if (contains(links, link.input, &StateLink::input))
      throw InputError("--state is given twice for input \"{}\"", input.name);
    if (link.output < model.outputs.size() && !may_feed(model.outputs[link.output], input)) {
      const TensorSpec& output = model.outputs[link.output];
      throw InputError("--state {}: the output is {} {}, and the input takes {} {}", text, output.kind,
                       format_dimensions(output), input.kind, format_dimensions(input));
    }
    start_from_zeros(input, flags);
    links.push_back(link);
  }
  return links;
}

std::string suggested_state_flags(const ModelDescription& model) {
  std::vector<std::string> flags;
  const auto stems = mapped(names_of(model.outputs), state_stem);
  for (const TensorSpec& input : model.inputs) {
    const std::string stem = state_stem(input.name);
    const auto output = static_cast<std::size_t>(std::ranges::find(stems, stem) - stems.begin());
    if (!stem.empty() && output < stems.size() && may_feed(model.outputs[output], input))
      flags.push_back("--state " + shell_word(input.name + '=' + model.outputs[output].name));
  }
  // Silero's voice detector also runs on frames without the overlap that it was trained with, and is then
  // wrong.
  if (names_of(model.inputs) == std::vector<std::string>{"input", "state", "sr"} &&
      contains(model.outputs, "stateN", &TensorSpec::name))
    flags.emplace_back("--hop 512 --overlap 64 --sample-rate 16000");
  return join(flags, " ");
}

}  // namespace bakeoff
