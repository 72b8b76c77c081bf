#include "commands/suite/suite.hpp"

#include <algorithm>
#include <ostream>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "commands/remote/slurm.hpp"
#include "commands/resume/resume.hpp"
#include "pipeline/context/error_file.hpp"
#include "pipeline/plan/spec.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

constexpr const char* current_list = "records.txt";

/// This is one of the suite's runs on one machine. Its key's file is there from when it has a result until
/// the whole suite has.
struct PlacedRun : Checkpoint {
  const SuiteRun& run;
  const Destination& destination;
  std::optional<Record> record;
  bool is_lost = false;
};

/// The files that a model itself names are seen by has_same_models().
std::string key_of(const Engine& engine, const SuiteRun& run, const Destination& destination) {
  return resume_key(
      engine, run.settings,
      join({destination.address, destination.program, destination.name, join(run.notes)}, "\n"));
}

/// A model's hash covers the files that it names, such as its weights, and the modules that it imports.
bool has_same_models(Engine& engine, const RunSettings& settings, const Record& record) {
  try {
    const Opener opener{engine, settings.convert_timeout_s, settings.trust_pickle,
                        check_choices(engine.catalog, settings), settings.task.kind};
    return std::ranges::equal(settings.sources, record.sources,
                              [&](const std::string& path, const SourceRecord& then) {
                                return open_source(opener, path).artifact.key == then.hash;
                              });
  } catch (const Error&) {
    return false;  // Its run will say why.
  }
}

/// A record of the user's own run has no name.
bool is_suite_record(std::string_view text) {
  try {
    return !parse_record(text).name.empty();
  } catch (const InputError&) {
    return false;
  }
}

/// A file is the suite's by what it holds, and never by its name.
void refuse_to_overwrite(const PlacedRun& placed) {
  for (const char* ending : {".json", ".previous"})
    require_no_loss(placed.file(ending), "a suite's record", is_suite_record);
  require_no_loss(placed.file(".job"), "a record",
                  [](std::string_view text) { return is_record(text) || parse_error_file(text); });

  require_no_loss(placed.file(".key"), "a suite's key", [&](std::string_view text) {
    return text.size() == placed.key.size() && text.find_first_not_of("0123456789abcdef") == text.npos;
  });
  if (placed.destination.kind != Destination::Kind::slurm) return;
  require_no_loss(placed.file(".log"), "a job's log", [&](std::string_view /*text*/) {
    return fs::exists(placed.file(".json")) || fs::exists(placed.file(".key"));
  });
}

void refuse_to_overwrite_list(const fs::path& folder) {
  require_no_loss(folder / current_list, "a suite's list of records", [&](std::string_view text) {
    const auto names = split(trim(text), '\n');
    return std::ranges::all_of(names,
                               [](const std::string& name) { return trim(name).ends_with(".json"); }) &&
           std::ranges::any_of(names, [&](const std::string& name) {
             return is_suite_record(read_text(folder / trim(name)).value_or(""));
           });
  });
}

class Suite {
 public:
  Suite(Engine& engine, const fs::path& out) : engine_(engine), out_(out) {}

  void add(const SuiteRun& run, const Destination& destination, const fs::path& folder) {
    PlacedRun& placed = placed_.emplace_back(
        PlacedRun{{folder / file_name_for(run.name), key_of(engine_, run, destination)}, run, destination});
    refuse_to_overwrite(placed);
    require_writable(placed.file(".json"));
    if (!placed.has_key()) return;
    // A job may have finished after the suite was killed.
    if (auto record = finished_record(placed.file(".job"))) keep(placed, std::move(*record));
    placed.record = placed.find();
    if (destination.kind == Destination::Kind::slurm && fs::exists(placed.file(".job")))
      placed.record.reset();
    // What kept it from starting may have been mended.
    if (placed.record && !placed.record->has_machine()) placed.record.reset();
    if (placed.record && !has_same_models(engine_, run.settings.run, *placed.record)) placed.record.reset();
    result_.resumed += placed.record ? 1 : 0;
  }

  SuiteResult run() {
    list_current();
    try {
      for (PlacedRun& placed : placed_) {
        if (!placed.record &&
            (placed.destination.kind != Destination::Kind::slurm || !placed.run.refusal.empty()))
          execute(placed);
      }
      run_jobs();
    } catch (const Interrupted& interrupted) {
      result_.signal = interrupted.signal;
      result_.is_unfinished = true;
    }
    for (PlacedRun& placed : placed_) {
      if (!result_.is_unfinished) fs::remove(placed.file(".key"));
      if (placed.record) result_.records.push_back(std::move(*placed.record));
    }
    return std::move(result_);
  }

 private:
  static void label(PlacedRun& placed, Record record) {
    record.name = placed.run.name;
    record.on = placed.destination.name;
    record.labels = placed.run.labels;
    record.notes.insert(record.notes.begin(), placed.run.notes.begin(), placed.run.notes.end());
    if (!placed.run.settings.run.command.empty()) record.command = placed.run.settings.run.command;
    placed.record = std::move(record);
  }

  /// In `out`, and in each machine's folder.
  void list_current() const {
    std::map<fs::path, std::string> lists;
    for (const PlacedRun& placed : placed_) {
      for (const fs::path& folder : std::set{(out_ / "x").parent_path(), placed.stem.parent_path()}) {
        const std::string name = placed.file(".json").lexically_relative(folder);
        lists[folder] += placed.record && !placed.is_lost ? name + '\n' : "";
      }
    }
    for (const auto& list : lists)
      replace_file(list.first / current_list, [&](std::ostream& out) { out << list.second; });
  }

  void keep(PlacedRun& placed, Record record) const {
    const auto has_times = [](const Record& own) { return contains(own.results, Status::ok, &Row::status); };
    if (!has_times(record) && has_times(finished_record(placed.file(".json")).value_or(Record{})))
      fs::rename(placed.file(".json"), placed.file(".previous"));
    label(placed, std::move(record));
    placed.keep(*placed.record);
    fs::remove(placed.file(".job"));
    list_current();
  }

  /// It is reported, replaces no earlier result, and is tried again on resuming.
  void lose(PlacedRun& placed, Record record) {
    label(placed, std::move(record));
    placed.is_lost = result_.is_unfinished = true;
  }

  void execute(PlacedRun& placed) {
    const SuiteRun& run = placed.run;
    if (!run.refusal.empty())
      return keep(placed, failed_record(run.settings.run, Status::unsupported, run.refusal));
    const auto before = static_cast<std::size_t>(&placed - placed_.data());
    const double left_s =
        watch_.seconds() / std::max(1, executed_) * static_cast<double>(placed_.size() - before);
    engine_.progress.begin(
        fmt::format("{} ({} of {}{})", run.name, before + 1, placed_.size(),
                    executed_++ > 0 ? ", about " + format_wait(left_s) + " for the rest" : ""));
    placed.key = key_of(engine_, run, placed.destination);  // Its files may have changed while others ran.
    Record record;
    try {
      record = run_at(engine_, run.settings, placed.destination);
    } catch (const InputError& error) {
      return keep(placed, failed_record(run.settings.run, Status::failed, error.what()));
    }
    const int signal = record.exit_code - 128;
    if (record.interrupted && placed.destination.kind == Destination::Kind::local) {
      lose(placed, std::move(record));
      throw Interrupted{signal};
    }
    if (placed.destination.kind == Destination::Kind::ssh &&
        (record.interrupted ||
         (!record.has_machine() && record.results.front().status == Status::unavailable)))
      return lose(placed, std::move(record));
    keep(placed, std::move(record));
  }

  void run_jobs() {
    std::vector<SlurmJob> jobs;
    for (const PlacedRun& placed : placed_) {
      if (placed.record) continue;
      // The job leaves either its record or its error in that file.
      const fs::path result = placed.file(".job");
      jobs.push_back({file_name_for(placed.run.name),
                      {executable_path(), "run", "--json=" + result.string()},
                      placed.file(".log"),
                      result});
      append(jobs.back().command, command_line(placed.run.settings));
      replace_file(placed.file(".job"), [](std::ostream& /*out*/) {});
      placed.write_key();
    }
    if (jobs.empty()) return;
    std::string failure;
    std::exception_ptr interruption;
    try {
      run_on_slurm(engine_, jobs);
    } catch (const Error& error) {
      failure = error.what();
    } catch (const Interrupted&) {
      interruption = std::current_exception();
    }
    for (PlacedRun& placed : placed_) {
      if (placed.record) continue;
      if (auto record = finished_record(placed.file(".job"))) {
        keep(placed, std::move(*record));
      } else if (!interruption) {
        lose_job(placed, failure);
      }
    }
    if (interruption) std::rethrow_exception(interruption);
  }

  void lose_job(PlacedRun& placed, const std::string& failure) {
    if (const auto error = parse_error_file(read_text(placed.file(".job")).value_or(""));
        error && failure.empty())
      return keep(placed, failed_record(placed.run.settings.run, Status::failed, *error));
    lose(placed,
         failed_record(placed.run.settings.run, Status::unavailable,
                       failure.empty() ? "its job ended without a result; see " + placed.file(".log").string()
                                       : failure));
  }

  Engine& engine_;
  const Stopwatch watch_ = engine_.stopwatch();
  int executed_ = 0;
  const fs::path& out_;
  std::vector<PlacedRun> placed_;
  SuiteResult result_;
};

}  // namespace

std::vector<fs::path> records_in(const fs::path& folder) {
  const auto list = read_text(folder / current_list);
  if (!list) return glob(folder / "*.json");
  std::vector<fs::path> files;
  for (const auto& name : split(*list, '\n')) {
    if (!trim(name).empty()) files.push_back(folder / trim(name));
  }
  return files;
}

bool is_unfinished_suite(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / current_list, ignored) &&
         std::ranges::any_of(records_in(folder), [&](fs::path file) {
           return fs::exists(file.replace_extension(".key"), ignored);
         });
}

SuiteResult run_suite(Engine& engine, const std::vector<SuiteRun>& runs,
                      const std::vector<Destination>& destinations, const fs::path& out) {
  Suite suite(engine, out);
  refuse_to_overwrite_list(out);
  for (const Destination& destination : destinations) {
    const fs::path folder = destinations.size() > 1 ? out / destination.name : out;
    if (std::error_code error; !fs::create_directories(folder, error) && error)
      throw InputError("cannot write {}: {}", folder.string(), error.message());
    if (folder != out) refuse_to_overwrite_list(folder);
    for (const SuiteRun& run : runs) suite.add(run, destination, folder);
  }
  return suite.run();
}

}  // namespace bakeoff
