// `bakeoff inspect` describes a model.
#include <unistd.h>

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/workload/recipe.hpp"
#include "inputs/workload/states.hpp"
#include "inputs/workload/workload.hpp"
#include "pipeline/open/source.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

std::string values_of(const TensorSpec& input) {
  return input.dtype && input.container != Container::maps ? Recipe(input, *input.dtype).describe()
                                                           : "bakeoff cannot feed this type";
}

std::string check_of(const TensorSpec& output) {
  if (!output.dtype) return "not compared";
  std::vector<std::string> parts;
  const double step = output.quantisation ? output.quantisation->scale : output.origin.step;
  if (step > 0) parts.push_back("quantised in steps of " + format_error(step));
  if (!output.origin.chosen_by.empty())
    parts.push_back("follows " + output.origin.chosen_by + ", which may meet ties");
  return join(parts, "; ");
}

std::string tensor_table(const std::string& noun, const std::vector<TensorSpec>& specs,
                         const std::string& heading, std::string (*remark)(const TensorSpec&),
                         const Style& style) {
  Table::Rows lines;
  for (const TensorSpec& spec : specs) {
    lines.push_back({{spec.name, Tone::strong},
                     {spec.kind},
                     {spec.dimensions || (noun == "input" && spec.container == Container::tensor)
                          ? format_dimensions(spec)
                          : ""},
                     {remark(spec)}});
  }
  return specs.empty() ? "" : '\n' + Table({noun, "type", "shape", heading}, "<<<<", lines).render(style);
}

std::string facts_of(const Source& source, const Style& style) {
  const ModelDescription& model = source.description;
  auto facts = model.inventory.facts;
  const std::string side_files =
      model.side_files.empty() ? "" : ", with " + count_of(model.side_files.size(), "weights file");
  facts.insert(
      facts.begin(),
      {"format", fmt::format("{}, {}{}{}", source.format, format_bytes(source.artifact.bytes), side_files,
                             model.is_quantised             ? ", quantised"
                             : model.narrow_weights.empty() ? ""
                                                            : ", " + model.narrow_weights + " weights")});
  facts.emplace_back("parameters", fmt::format("{} ({})", format_count(model.inventory.parameters),
                                               format_bytes(model.inventory.parameter_bytes)));

  std::vector<std::pair<std::string, std::uint64_t>> operators(model.inventory.operators.begin(),
                                                               model.inventory.operators.end());
  std::ranges::stable_sort(operators, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> counts;
  std::uint64_t total = 0;
  for (const auto& [name, count] : operators) {
    counts.push_back(fmt::format("{} {}", name, count));
    total += count;
  }
  facts.emplace_back("operators", fmt::format("{}: {}", format_count(total), join(counts)));
  if (const auto names = open_dimension_names(model); !names.empty())
    facts.emplace_back("open sizes", join(names));
  if (source.tokenizer) facts.emplace_back("tokenizer", "found, so --data can be a text file");

  std::string text = style.paint(source.path, Tone::strong) + '\n';
  for (const auto& [name, value] : facts) text += style.paragraph(fmt::format("  {:12}", name), value);
  return text;
}

std::string what_a_run_needs(const ModelDescription& model) {
  try {
    plan_workloads(model, read_given(model, {}));
    const std::string stream = suggested_state_flags(model);
    return "`bakeoff run` needs no flags for this model." +
           (stream.empty() ? "" : " To feed its state back, give: " + stream);
  } catch (const InputError& error) {
    return fmt::format("For `bakeoff run`: {}", error.what());
  }
}

}  // namespace

int inspect_command(const Settings& command) {
  require_source(command.run.sources.front());
  ProgressLine progress(false);
  Engine engine(progress);
  const Source source = describe_source({engine, RunSettings{}.convert_timeout_s, command.run.trust_pickle},
                                        command.run.sources.front());
  progress.clear();

  const Style style = style_for(STDOUT_FILENO);
  const ModelDescription& model = source.description;
  std::string text = facts_of(source, style) +
                     tensor_table("input", model.inputs, "generated values", values_of, style) +
                     tensor_table("output", model.outputs, "", check_of, style) + '\n';
  for (const auto& note : source.notes) text += style.paragraph("· ", note);
  print(text + style.paragraph("", what_a_run_needs(model)));
  return exit_ok;
}

}  // namespace bakeoff
