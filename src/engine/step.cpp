#include "engine/step.hpp"

#include <algorithm>
#include <csignal>
#include <ostream>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace bakeoff {

std::string step_request(const Step& step, const StepNeeds& needs) {
  Json request{{"options", Json::object()}, {"inputs", Json::array()}};
  for (const auto& name : step.options) {
    if (needs.options.contains(name)) request["options"][name] = needs.options.at(name);
  }
  for (std::size_t i = 0; step.shapes != ShapeUse::none && i < needs.inputs.size(); ++i) {
    const InputSpec& input = needs.inputs[i];
    Json shape = input.shape;
    if (step.shapes == ShapeUse::any_batch && needs.batched[i]) shape[0] = nullptr;
    request["inputs"].push_back({{"name", input.name}, {"dtype", name_of(input.dtype)}, {"shape", shape}});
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

std::string RunningStep::state() const {
  const std::string said = one_line(read_text(result_.string() + ".progress").value_or(""), 60);
  return said.empty() ? step_.label : step_.label + ": " + said;
}

bool RunningStep::is_over() { return process_->exit() || deadline_.remaining_s() <= 0; }

void RunningStep::fail(Status status, const std::string& reason) {
  throw Fault{status, "convert", fmt::format("{}: {}", step_.label, abridged(reason, max_reason_bytes)),
              context_.keep_log(log_, reason)};
}

Artifact RunningStep::finish() {
  const auto exit = process_->wait(deadline_.remaining_s());
  const double seconds = watch_.seconds();
  process_.reset();
  if (!exit) fail(Status::timeout, fmt::format("not done after {}", format_seconds(limit_s_)));
  const Json result = Json::parse(read_text(result_).value_or(""), nullptr, false);
  if (!exit->succeeded() || !result.is_object())
    fail(Status::crashed, "the converter " + describe_end(*exit, log_));
  if (result.contains("error")) {
    const std::string kind = result.value("kind", "");
    fail(kind == "unsupported"   ? Status::unsupported
         : kind == "unavailable" ? Status::unavailable
                                 : Status::failed,
         result["error"]);
  }
  return {.path = output_ / result.at("file").get<std::string>(),
          .bytes = bytes_under(output_),
          .convert_s = seconds,
          .cached = false,
          .notes = result.at("notes"),
          .facts = result.at("facts")};
}

std::string describe_end(const Exit& exit, const fs::path& log) {
  // A fault or a kill comes without last words, and whatever was printed before would mislead.
  if (exit.signal != 0 && exit.signal != SIGABRT) return exit.describe();
  const std::string tail = read_tail(log, 2000);
  const std::string last_line = one_line(split(trim(tail), '\n').back(), 200);
  return last_line.empty() ? exit.describe() : exit.describe() + ": " + last_line;
}

}  // namespace bakeoff
