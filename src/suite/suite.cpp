#include "suite/suite.hpp"

#include <ostream>
#include <set>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "remote/slurm.hpp"

namespace bakeoff {
namespace {

constexpr const char* current_list = "records.txt";

/// An errand on one machine. Its key's file is there from when it has a result until the whole suite has.
struct Leg {
  const Errand& errand;
  const Venue& venue;
  fs::path stem;
  std::string key;
  std::optional<Record> record;
  bool is_lost = false;

  fs::path file(std::string_view ending) const { return stem.string().append(ending); }
};

std::string key_of(const Context& context, const Catalog& catalog, const Errand& errand, const Venue& venue) {
  Fingerprint parts;
  parts.add(version)
      .add(venue.destination)
      .add(venue.program)
      .add(venue.name)
      .add(join(errand.flags, "\n"))
      .add(join(errand.notes, "\n"));
  parts.add(context.machine.cpu).add(std::to_string(context.machine.usable_cpus)).add(catalog.installed());
  auto paths = input_files(errand.settings);
  // Weights lie beside a model, under its name.
  for (const fs::path source : errand.sources) {
    for (const auto& near : list_folder(source.has_parent_path() ? source.parent_path() : ".")) {
      const bool is_ours = std::set<fs::path>{".json", ".key", ".job", ".log"}.contains(near.extension());
      if (!is_ours && near.filename().string().starts_with(source.stem().string() + "."))
        paths.push_back(near);
    }
  }
  return parts.add(context.hashes.of_paths(paths)).hex();
}

/// Before a suite has written to a folder, all that is in it is the user's.
void refuse_to_overwrite(const Leg& leg) {
  const bool is_ours = fs::exists(leg.stem.parent_path() / current_list);
  for (const std::string_view ending : {".json", ".key", ".job", ".log", ".previous"}) {
    const fs::path file = leg.file(ending);
    if (fs::exists(file) &&
        (!is_ours || (ending == ".json" && !MappedFile(file).text().starts_with("{\n\"schema\""))))
      throw InputError("the suite would overwrite {}, which it did not write; give another --out",
                       file.string());
  }
}

std::optional<Record> finished_record(const fs::path& file) {
  try {
    Record record = parse_record(MappedFile(file).text());
    if (!record.interrupted) return record;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

class Suite {
 public:
  Suite(Context& context, const Catalog& catalog, const fs::path& out)
      : context_(context), catalog_(catalog), out_(out) {}

  void add(const Errand& errand, const Venue& venue, const fs::path& folder) {
    Leg& leg = legs_.emplace_back(
        Leg{errand, venue, folder / file_name_for(errand.name), key_of(context_, catalog_, errand, venue)});
    refuse_to_overwrite(leg);
    require_writable(leg.file(".json"));
    if (read_text(leg.file(".key")) != leg.key) return;
    // A job may have finished after the suite was killed.
    if (auto record = finished_record(leg.file(".job"))) keep(leg, std::move(*record));
    leg.record = finished_record(leg.file(".json"));
    if (venue.kind == Venue::Kind::slurm && fs::exists(leg.file(".job"))) leg.record.reset();
    // What kept it from starting may have been mended.
    if (leg.record && !leg.record->has_machine()) leg.record.reset();
    result_.resumed += leg.record ? 1 : 0;
  }

  SuiteResult run() {
    list_current();
    try {
      for (Leg& leg : legs_) {
        if (!leg.record && (leg.venue.kind != Venue::Kind::slurm || !leg.errand.refusal.empty()))
          run_leg(leg);
      }
      run_jobs();
    } catch (const Interrupted& interrupted) {
      result_.signal = interrupted.signal;
      result_.is_unfinished = true;
    }
    for (Leg& leg : legs_) {
      if (!result_.is_unfinished) fs::remove(leg.file(".key"));
      if (leg.record) result_.records.push_back(std::move(*leg.record));
    }
    return std::move(result_);
  }

 private:
  static void write_key(const Leg& leg) {
    replace_file(leg.file(".key"), [&](std::ostream& out) { out << leg.key; });
  }

  static void label(Leg& leg, Record record) {
    record.name = leg.errand.name;
    record.on = leg.venue.name;
    record.labels = leg.errand.labels;
    record.notes.insert(record.notes.begin(), leg.errand.notes.begin(), leg.errand.notes.end());
    if (!leg.errand.settings.command.empty()) record.command = leg.errand.settings.command;
    leg.record = std::move(record);
  }

  /// In `out`, and in each machine's folder.
  void list_current() const {
    std::map<fs::path, std::string> lists;
    for (const Leg& leg : legs_) {
      for (const fs::path& folder : std::set{(out_ / "x").parent_path(), leg.stem.parent_path()}) {
        const std::string name = leg.file(".json").lexically_relative(folder);
        lists[folder] += leg.record && !leg.is_lost ? name + '\n' : "";
      }
    }
    for (const auto& list : lists)
      replace_file(list.first / current_list, [&](std::ostream& out) { out << list.second; });
  }

  void keep(Leg& leg, Record record) const {
    if (!record.has_machine() && finished_record(leg.file(".json")).value_or(Record{}).has_machine())
      fs::rename(leg.file(".json"), leg.file(".previous"));
    label(leg, std::move(record));
    replace_file(leg.file(".json"), [&](std::ostream& out) { write_json(out, *leg.record); });
    write_key(leg);
    fs::remove(leg.file(".job"));
    list_current();
  }

  /// It is reported, replaces no earlier result, and is tried again on resuming.
  void lose(Leg& leg, Record record) {
    label(leg, std::move(record));
    leg.is_lost = result_.is_unfinished = true;
  }

  void run_leg(Leg& leg) {
    const Errand& errand = leg.errand;
    if (!errand.refusal.empty())
      return keep(leg, failed_record(errand.settings, Status::unsupported, errand.refusal));
    context_.progress.begin(fmt::format("{} ({} of {})", errand.name, &leg - legs_.data() + 1, legs_.size()));
    Record record;
    try {
      record = run_at(context_, catalog_, errand.settings, leg.venue);
    } catch (const InputError& error) {
      return keep(leg, failed_record(errand.settings, Status::failed, error.what()));
    }
    const int signal = record.exit_code - 128;
    if (record.interrupted && leg.venue.kind == Venue::Kind::local) {
      lose(leg, std::move(record));
      throw Interrupted{signal};
    }
    if (leg.venue.kind == Venue::Kind::ssh &&
        (record.interrupted ||
         (!record.has_machine() && record.results.front().status == Status::unavailable)))
      return lose(leg, std::move(record));
    keep(leg, std::move(record));
  }

  void run_jobs() {
    std::vector<SlurmJob> jobs;
    for (const Leg& leg : legs_) {
      if (leg.record) continue;
      SlurmJob& job =
          jobs.emplace_back(SlurmJob{file_name_for(leg.errand.name),
                                     {executable_path(), "run", "--json=" + leg.file(".job").string()},
                                     leg.file(".log")});
      job.command.insert(job.command.end(), leg.errand.settings.command.begin() + 2,
                         leg.errand.settings.command.end());
      replace_file(leg.file(".job"), [](std::ostream& /*out*/) {});
      write_key(leg);
    }
    if (jobs.empty()) return;
    std::string failure;
    std::exception_ptr interruption;
    try {
      run_on_slurm(context_, jobs);
    } catch (const Error& error) {
      failure = error.what();
    } catch (const Interrupted&) {
      interruption = std::current_exception();
    }
    for (Leg& leg : legs_) {
      if (leg.record) continue;
      if (auto record = finished_record(leg.file(".job"))) {
        keep(leg, std::move(*record));
      } else if (!interruption) {
        lose_job(leg, failure);
      }
    }
    if (interruption) std::rethrow_exception(interruption);
  }

  void lose_job(Leg& leg, const std::string& failure) {
    const std::string said = split(trim(read_tail(leg.file(".log"), 1000)), '\n').back();
    if (failure.empty() && said.starts_with("error: "))
      return keep(leg, failed_record(leg.errand.settings, Status::failed, said.substr(7)));
    lose(leg,
         failed_record(
             leg.errand.settings, Status::unavailable,
             failure.empty() ? "its job ended without a result; see " + leg.file(".log").string() : failure));
  }

  Context& context_;
  const Catalog& catalog_;
  const fs::path& out_;
  std::vector<Leg> legs_;
  SuiteResult result_;
};

}  // namespace

bool is_suite_folder(const fs::path& folder) { return fs::exists(folder / current_list); }

std::vector<fs::path> records_in(const fs::path& folder) {
  const auto list = read_text(folder / current_list);
  if (!list) return glob(folder / "*.json");
  std::vector<fs::path> files;
  for (const auto& name : split(*list, '\n')) {
    if (!trim(name).empty()) files.push_back(folder / trim(name));
  }
  return files;
}

SuiteResult run_suite(Context& context, const Catalog& catalog, const std::vector<Errand>& errands,
                      const std::vector<Venue>& venues, const fs::path& out) {
  Suite suite(context, catalog, out);
  for (const Venue& venue : venues) {
    const fs::path folder = venues.size() > 1 ? out / venue.name : out;
    if (std::error_code error; !fs::create_directories(folder, error) && error)
      throw InputError("cannot write {}: {}", folder.string(), error.message());
    for (const Errand& errand : errands) suite.add(errand, venue, folder);
  }
  return suite.run();
}

}  // namespace bakeoff
