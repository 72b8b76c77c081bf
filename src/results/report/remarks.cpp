#include "results/report/remarks.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/names.hpp"
#include "results/report/sentences.hpp"

namespace bakeoff {
namespace {

/// Says each thing once, with all the rows that it is true of.
class RowRemarks {
 public:
  RowRemarks(const Record& record, const Names& names)
      : record_(record), names_(names), sizes_(record.workloads.size()) {
    for (const Row& row : record.results) ++sizes_[row.workload];
  }

  void add(const Row& row, const std::string& text) {
    if (!rows_.contains(text)) texts_.push_back(text);
    rows_[text].push_back(&row);
  }

  void add_to(std::vector<Remark>& remarks, Tone tone, bool is_vital) const {
    for (const auto& text : texts_) {
      Remark& remark = remarks.emplace_back(
          Remark{tone, subject(rows_.at(text)) + ": " + text, {}, tone == Tone::warning, is_vital});
      for (const Row* row : rows_.at(text)) {
        if (tone == Tone::bad && !row->log.empty()) add_once(remark.logs, row->log);
      }
    }
  }

 private:
  std::string subject(const std::vector<const Row*>& rows) const {
    if (rows.size() == record_.results.size() && rows.size() > 1) return "every row";
    std::map<std::string, std::size_t> by_name;
    std::map<std::size_t, std::size_t> by_workload;
    for (const Row* row : rows) {
      ++by_name[row->name];
      ++by_workload[row->workload];
    }
    std::vector<std::string> subjects;
    for (const Row* row : rows) {
      if (record_.method.scenario.picks_batch || by_name[row->name] == record_.workloads.size()) {
        add_once(subjects, names_.candidate(*row));
      } else if (by_workload[row->workload] == sizes_[row->workload]) {
        add_once(subjects, names_.workload(row->workload));
      } else {
        subjects.push_back(names_.in_full(*row));
      }
    }
    return list_in_words(subjects);
  }

  const Record& record_;
  const Names& names_;
  std::vector<std::size_t> sizes_;  ///< The rows of each workload.
  std::vector<std::string> texts_;
  std::map<std::string, std::vector<const Row*>> rows_;
};

std::string flips_note(const Row& row) {
  if (!row.accuracy || !row.accuracy->change || row.accuracy->change->flips.empty()) return "";
  const AccuracyChange& change = *row.accuracy->change;
  std::vector<std::string> examples;
  for (const Flip& flip : std::span(change.flips).first(std::min<std::size_t>(3, change.flips.size()))) {
    examples.push_back(fmt::format("sample {} from {} to {} (labelled {})", flip.sample,
                                   one_line(flip.reference, 30), one_line(flip.answer, 30),
                                   one_line(flip.label, 30)));
  }
  return fmt::format("flips {} of {}, losing {} and gaining {}: {}{}", format_count(change.flipped),
                     count_of(row.accuracy->samples, "answer"), format_count(change.lost),
                     format_count(change.gained), join(examples),
                     change.flipped > examples.size() ? "; --json lists more" : "");
}

/// Names the class that is surest to have lost, if one is shown to.
std::string worst_class_note(const Row& row) {
  if (!row.accuracy || row.accuracy->classes.empty()) return "";
  const Figure worst = std::ranges::min(row.accuracy->classes, {},
                                        [](const Figure& own) { return own.change ? own.change->high : 0; });
  if (!worst.change || !(worst.change->high < 0)) return "";
  return fmt::format("loses most surely in class \"{}\", whose {} changes by {} points",
                     one_line(worst.name, 40), class_metric_label(row.accuracy->metric),
                     format_interval("top1", *worst.change, true));
}

/// Says which limits held for the rows that were not judged by their numbers.
std::string gate_note(const Record& record) {
  std::vector<std::string> gates;
  for (const Row& row : record.results) {
    if (row.agreement && !row.agreement->limits.empty())
      add_once(gates, fmt::format("The gate by {} is: {}.", row.agreement->gate,
                                  list_in_words(row.agreement->limits)));
  }
  return join(gates, " ");
}

std::string method_note(const Record& record) {
  std::vector<std::string> references, inputs, limits;
  for (const auto& workload : record.workloads) {
    if (workload.reference.empty()) continue;
    add_once(references, workload.reference);
    add_once(inputs, workload.inputs);
  }
  for (const Row& row : record.results) {
    for (const auto& output : row.agreement.value_or(Agreement{}).outputs)
      if (row.agreement->gate == "numbers") add_once(limits, format_error(output.limit));
  }
  if (references.empty() && limits.empty()) return "";
  const std::string compared =
      fmt::format("Answers were compared with {} on {}", list_in_words(references), join(inputs, "; "));
  if (limits.empty()) return compared + ".";
  return fmt::format(
      "{}; the limit on relative error is {}, and the table shows the largest absolute difference.", compared,
      join(limits, " or "));
}

std::string withheld_note(const Record& record) {
  const auto lacks = [&](std::optional<double> Latency::*figure) {
    return std::ranges::any_of(record.results,
                               [&](const Row& row) { return row.latency && !(*row.latency.*figure); });
  };
  const Scenario& scenario = record.method.scenario;
  std::vector<std::string> parts;
  if (lacks(&Latency::p90_s)) parts.push_back(fmt::format("p90 is withheld below {} calls", calls_for_p90));
  if ((scenario.goal == Goal::p99 || scenario.is_concurrent()) && lacks(&Latency::p99_s))
    parts.push_back(fmt::format("p99 is withheld below {} calls", calls_for_p99));
  return parts.empty() ? "" : join(parts) + ", and for calls too short to time singly.";
}

std::string environment_note(const Record& record) {
  const Machine& machine = record.machine;
  if (machine.architecture.empty() && machine.cpus == 0) return "";
  std::vector<std::string> parts{machine.cpu,
                                 count_of(static_cast<std::uint64_t>(machine.usable_cpus), "CPU")};
  if (machine.memory_bytes) parts.push_back(format_bytes(*machine.memory_bytes));
  parts.push_back(machine.os);
  for (const auto& [name, version] : record.runtimes) parts.push_back(fmt::format("{} {}", name, version));
  parts.push_back("bakeoff " + record.version);
  return join(parts);
}

void add_photo_remarks(const Record& record, std::vector<Remark>& remarks) {
  const PhotoRecord& photos = record.photos.value();
  remarks.push_back({Tone::warning, skipped_sentence(photos)});
  if (has_guessed_values(photos.preprocessing))
    remarks.push_back(
        {.text = "The model does not say how its pixels are normalised, so that is a guess, which is "
                 "good enough for timing.",
         .is_vital = true});
  remarks.push_back({Tone::plain, preprocessing_sentence(photos.preprocessing)});
  if (std::ranges::all_of(record.results, [](const Row& row) { return row.stages.empty(); })) return;
  remarks.push_back(
      {Tone::plain, record.workloads.front().ranks_total
                        ? "A call is the whole way from a photo's file to its answer. Stages are means over "
                          "the timed photos."
                        : "Rows are ranked by inference, as timed right after each photo's decoding; "
                          "--pipeline none times it alone. Stages are means over the timed photos."});
}

std::string break_even_note(const Record& record, const Names& names, const Row& row) {
  if (record.tuning || record.is_of_functions() || row.rank != Rank::best || !row.break_even ||
      row.break_even->convert_calls == 0)
    return "";
  const BreakEven& even = *row.break_even;
  const auto against = std::ranges::find(record.results, even.against, &Row::name);
  return fmt::format("{} makes up for its costlier set-up after {}, against {}{}.", names.in_full(row),
                     count_of(even.convert_calls, "call"),
                     against == record.results.end() ? even.against : names.candidate(*against),
                     even.launch_calls == even.convert_calls
                         ? ""
                         : fmt::format("; once converted, after {}", format_count(even.launch_calls)));
}

}  // namespace

std::vector<Remark> remarks_on(const Record& record) {
  const Names names(record);
  RowRemarks faults(record, names), doubts(record, names), notes(record, names), cautions(record, names);
  for (const Row& row : record.results) {
    if (row.status != Status::ok) {
      faults.add(row, row.stage == "plan" || row.stage == "open" || row.stage == "interrupted"
                          ? row.reason
                          : fmt::format("{} at {}: {}", name_of(row.status), row.stage, row.reason));
    } else if (row.agreement && row.agreement->verdict == Verdict::inconclusive) {
      doubts.add(row, "agreement is inconclusive: " + row.agreement->reason);
    }
    if (!row.suspicion.empty()) doubts.add(row, row.suspicion);
    if (row.computed) notes.add(row, *row.computed);
    if (const std::string flips = flips_note(row); !flips.empty()) notes.add(row, flips);
    if (const std::string worst = worst_class_note(row); !worst.empty()) notes.add(row, worst);
    for (const auto& note : row.notes)
      (record.ships(row) && contains(row.cautions, note) ? cautions : notes).add(row, note);
    for (std::size_t i = 0; row.explanation && i < row.explanation->gaps.size(); ++i)
      notes.add(row, row.explanation->gaps[i]);
  }
  std::vector<Remark> remarks;
  faults.add_to(remarks, Tone::bad, true);
  doubts.add_to(remarks, Tone::warning, true);
  if (record.interrupted)
    remarks.push_back({Tone::warning, "The run was interrupted; these are the results so far."});
  const auto drifts = drift_warnings(record);
  for (const auto& warning : record.warnings)
    remarks.push_back({.tone = Tone::warning, .text = warning, .is_vital = !contains(drifts, warning)});
  std::vector<std::string> tasks;
  for (const WorkloadRecord& workload : record.workloads) {
    if (workload.task) add_once(tasks, task_sentence(*workload.task));
  }
  remarks.push_back({Tone::plain, join(tasks, " ")});
  if (record.photos) add_photo_remarks(record, remarks);
  cautions.add_to(remarks, Tone::plain, true);
  notes.add_to(remarks, Tone::plain, false);
  for (const auto& note : record.notes)
    remarks.push_back({.text = note, .is_vital = contains(record.cautions, note)});
  for (const Row& row : record.results) remarks.push_back({Tone::plain, break_even_note(record, names, row)});
  for (const auto& note :
       {scenario_note(record.method.scenario), limits_note(record), devices_note(record), method_note(record),
        withheld_note(record), gate_note(record), environment_note(record)})
    remarks.push_back({Tone::faint, note});
  std::erase_if(remarks, [](const Remark& remark) { return remark.text.empty(); });
  return remarks;
}

}  // namespace bakeoff
