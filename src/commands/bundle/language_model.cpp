#include "commands/bundle/language_model.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/os/process.hpp"
#include "commands/bundle/folder.hpp"
#include "pipeline/context/local_folders.hpp"
#include "results/report/terminal.hpp"
#include "results/store/json.hpp"
#include "results/store/sharing.hpp"

namespace bakeoff {
namespace {

/// An artifact is a folder, or a file with its further parts beside it. Returns its place in the bundle.
fs::path copy_language_model(const fs::path& artifact, const fs::path& folder) {
  const bool is_folder = fs::is_directory(artifact);
  for (const fs::path& file : list_folder(is_folder ? artifact : artifact.parent_path())) {
    if (fs::is_regular_file(file) && file.filename() != entry_file && file.filename() != "description.json")
      copy_in(file, folder / "model" / file.filename());
  }
  return is_folder ? "model" : "model" / artifact.filename();
}

std::vector<std::string> commands_for(const Candidate& winner, const fs::path& bundle,
                                      const fs::path& model) {
  const TextGenerator& generator = winner.backend->manifest.generator.value();
  if (generator.adapter.host == "python")
    return {fmt::format("pip install -r {}", shell_word(bundle / "requirements.txt")),
            fmt::format("python {} 'Why is the sky blue?'", shell_word(bundle / "generate.py"))};
  return mapped(generator.usage, [&](const std::string& line) {
    return fmt::format(fmt::runtime(line), fmt::arg("file", shell_word(bundle / model)),
                       fmt::arg("threads", winner.row.threads));
  });
}

/// The class that was timed goes into the bundle, and must run there.
void write_generator(const GenerationProblem& problem, const Backend& backend, const fs::path& folder) {
  copy_in(backend.manifest.folder / backend.adapter.file, folder / "generator.py");
  copy_in(problem.engine.home / "ship/generate.py", folder / "generate.py");
  std::string requirements = "transformers\njinja2\n";
  for (const std::string& names : backend.manifest.generator->packages) {
    if (const auto package = backend.python->package(names))
      requirements +=
          fmt::format("{}=={}\n", package->name, package->version.substr(0, package->version.find('+')));
  }
  write_text(folder / "requirements.txt", requirements);
  if (!backend.python->lacking({"transformers", "jinja2"}).empty()) return;
  const fs::path log = problem.engine.scratch.fresh("-bundle.log");
  const Command command{
      {backend.python->executable().value(), "-B", folder / "generate.py", "--tokens", "2", "Hello"},
      problem.engine.environment,
      log};
  const auto exit = Process(problem.engine.supervisor, command).wait(10 * problem.settings.timeout_s);
  if (!exit || !exit->succeeded())
    throw Error("no bundle was written, because its generate.py {}",
                exit ? describe_end(*exit, log) : "did not end");
}

}  // namespace

ShippedBundle publish_language_model(const GenerationProblem& problem, const Evaluation& evaluation,
                                     std::size_t row, const fs::path& out) {
  problem.engine.progress.begin("writing the bundle");
  StagedFolder staged(out);
  const fs::path& folder = staged.path();
  const Candidate& winner = evaluation.plan.candidates[row];
  const fs::path model = copy_language_model(winner.load.artifact, folder);
  const Json settings{{"task", name_of(TaskKind::text_generation)},
                      {"backend", winner.row.backend},
                      {"model", model.string()},
                      {"precision", winner.load.precision},
                      {"threads", winner.load.threads},
                      {"options", winner.load.options},
                      {"row", row}};
  write_text(folder / "settings.json", settings.dump(2) + '\n');
  if (winner.backend->adapter.host == "python") write_generator(problem, *winner.backend, folder);

  Record record = evaluation.record;
  const PathShortener shorten({&record, 1}, local_folders());
  forget_samples(record, problem.notes_on_text);
  shorten(record);
  replace_file(folder / "record.json", [&](std::ostream& file) { write_json(file, record); });
  write_text(folder / "report.txt", render_terminal(record, {.columns = 110}));
  write_text(folder / "README.md",
             fmt::format(
                 "# A language model for {}\n\n`model` has its files, `settings.json` how they were run, and "
                 "`report.txt` the race that chose them.\nIn this folder, run:\n\n```sh\n{}\n```\n",
                 winner.backend->manifest.summary, join(commands_for(winner, "", model), "\n")));
  problem.files.require_unchanged();
  write_contents(folder);
  staged.commit();
  return {.commands = commands_for(winner, out, model), .folder = out};
}

void refuse_language_model(const fs::path& folder) {
  const Json settings = Json::parse(read_text(folder / "settings.json").value_or(""), nullptr, false);
  if (settings.is_object() && settings.contains("task") &&
      settings["task"] == name_of(TaskKind::text_generation))
    throw InputError(
        "{} holds a language model, which has no stored answers; its README.md says how to run it",
        folder.string());
}

}  // namespace bakeoff
