// bakeoff inspect
#include <unistd.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "data/recipe.hpp"
#include "data/workload.hpp"
#include "engine/exit_code.hpp"
#include "engine/source.hpp"

namespace bakeoff {
namespace {

std::string values_of(const TensorSpec& input) {
  return input.dtype && input.container != Container::maps ? Recipe(input, *input.dtype).describe()
                                                           : "bakeoff cannot feed this type";
}

std::string check_of(const TensorSpec& output) {
  if (!output.dtype) return "not compared";
  std::vector<std::string> parts;
  if (output.origin.step > 0) parts.push_back("quantised in steps of " + format_error(output.origin.step));
  if (!output.origin.chosen_by.empty())
    parts.push_back("follows " + output.origin.chosen_by + ", which may meet ties");
  return join(parts, "; ");
}

std::string tensor_table(const std::string& noun, const std::vector<TensorSpec>& specs,
                         const std::string& heading, std::string (*remark)(const TensorSpec&),
                         const Style& style) {
  std::vector<Cell> names, kinds, shapes, remarks;
  for (const TensorSpec& spec : specs) {
    names.push_back({spec.name, Tone::strong});
    kinds.push_back({spec.kind});
    shapes.push_back({spec.dimensions || (noun == "input" && spec.container == Container::tensor)
                          ? format_dimensions(spec)
                          : ""});
    remarks.push_back({remark(spec)});
  }
  Table table;
  table.add_column(noun, Table::Align::left, names);
  table.add_column("type", Table::Align::left, kinds);
  table.add_column("shape", Table::Align::left, shapes);
  table.add_column(heading, Table::Align::left, remarks);
  return specs.empty() ? "" : '\n' + table.render(style);
}

std::string facts_of(const Source& source, const Style& style) {
  const ModelDescription& model = source.description;
  auto facts = model.inventory.facts;
  const std::string side_files =
      model.side_files.empty() ? "" : ", with " + count_of(model.side_files.size(), "weights file");
  facts.insert(facts.begin(),
               {"format", fmt::format("{}, {}{}{}", source.format, format_bytes(source.artifact.bytes),
                                      side_files, model.is_quantised ? ", quantised" : "")});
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
    return "`bakeoff run` needs no flags for this model.";
  } catch (const InputError& error) {
    return fmt::format("For `bakeoff run`: {}", error.what());
  }
}

}  // namespace

int execute(const InspectCommand& command) {
  require_source(command.source);
  ProgressLine progress(false);
  Context context(progress);
  const Catalog catalog(context);
  const Source source = describe_source(
      {context, catalog, RunSettings{}.convert_timeout_s, command.trust_pickle}, command.source);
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
