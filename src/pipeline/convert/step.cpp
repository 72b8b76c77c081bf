#include "pipeline/convert/step.hpp"

#include <ostream>

#include "base/core/hash.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {

/// A step writes this when it ends, with either a file or an error.
struct StepOutcome {
  std::optional<std::string> file, error;
  std::string kind;
  std::vector<std::string> notes;
  StringMap facts;
};
BAKEOFF_FIELDS(StepOutcome, file, error, kind, notes, facts)

bool keeps_open(const Catalog& catalog, const Route& route) {
  return std::ranges::all_of(route, [&](const std::string& name) { return catalog.step(name).keeps_open(); });
}

std::vector<InputSpec> at_exact_shapes(std::vector<InputSpec> inputs) {
  for (InputSpec& input : inputs) input.open_axes.clear();
  return inputs;
}

std::string step_request(const Step& step, const StepNeeds& needs) {
  Json request{{"options", Json::object()}, {"inputs", Json::array()}};
  for (const auto& name : step.options) {
    if (!needs.options.contains(name)) continue;
    request["options"][name] = needs.options.at(name);
    // A compiler's flag may name a file, on whose content the result then depends.
    for (const std::string& word : split(needs.options.at(name), ' ')) {
      const std::string file = word.substr(word.find('=') + 1);
      if (std::error_code ignored; word.starts_with("--") && fs::is_regular_file(file, ignored))
        request["files"][file] = Fingerprint().add(MappedFile(file).text()).hex();
    }
  }
  for (std::size_t i = 0; step.shapes != ShapeUse::none && i < needs.inputs.size(); ++i) {
    const InputSpec& input = needs.inputs[i];
    Json shape = input.shape;
    if (step.shapes == ShapeUse::any_batch && needs.batch_axes[i]) shape[*needs.batch_axes[i]] = nullptr;
    request["inputs"].push_back({{"name", input.name}, {"dtype", name_of(input.dtype)}, {"shape", shape}});
    if (!input.open_axes.empty()) request["inputs"].back()["open_axes"] = input.open_axes;
    if (step.takes_constants && needs.constants.contains(input.name))
      request["inputs"].back()["values"] = needs.constants.at(input.name);
  }
  if (step.takes_samples) request["samples"] = needs.samples.key;
  return dump(request);
}

RunningStep::RunningStep(Context& context, const Python& python, const Step& step, const fs::path& input,
                         const StepNeeds& needs, double limit_s)
    : context_(context),
      step_(step),
      output_(context.scratch.fresh("")),
      result_(context.scratch.fresh(".json")),
      log_(context.scratch.fresh("-" + step.name + ".log")),
      limit_s_(limit_s),
      deadline_(context.supervisor, limit_s) {
  const fs::path request_file = context.scratch.fresh(".json");
  replace_file(request_file, [&](std::ostream& out) { out << step_request(step, needs); });
  fs::create_directory(output_);
  Command command{python.launch("step"), context.environment, log_};
  command.arguments.insert(command.arguments.end(),
                           {step.script, request_file, input, output_, result_, needs.samples.path});
  process_.emplace(context.supervisor, command);
}

std::string RunningStep::said() const {
  return one_line(read_text(result_.string() + ".progress").value_or(""), 60);
}

bool RunningStep::is_over() { return process_->exit() || deadline_.remaining_s() <= 0; }

void RunningStep::fail(Status status, const std::string& reason) {
  throw Fault{status, "convert", fmt::format("{}: {}", step_.label, abridged(reason, max_reason_bytes)),
              context_.keep_log(log_, reason)};
}

Artifact RunningStep::finish() {
  const auto exit = process_->wait(deadline_.remaining_s());
  const double seconds = watch_.seconds();
  was_too_large_ = exit && exit->memory_limit;
  process_.reset();
  if (!exit) fail(Status::timeout, fmt::format("not done after {}", format_seconds(limit_s_)));
  const auto text = read_text(result_);
  if (!exit->succeeded() || !text) {
    context_.scratch.require_room();
    fail(Status::crashed, "the converter " + describe_end(*exit, log_));
  }
  const auto result = read_json<StepOutcome>(*text);
  if (result.error)
    fail(result.kind == "unsupported"   ? Status::unsupported
         : result.kind == "unavailable" ? Status::unavailable
                                        : Status::failed,
         *result.error);
  return {.path = output_ / result.file.value(),
          .bytes = bytes_under(output_),
          .convert_s = seconds,
          .cached = false,
          .notes = result.notes,
          .facts = result.facts};
}

}  // namespace bakeoff
