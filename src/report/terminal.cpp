#include "report/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/devices.hpp"
#include "report/explanation.hpp"
#include "report/names.hpp"
#include "report/photos.hpp"
#include "report/scenario.hpp"
#include "report/sweeps.hpp"
#include "report/tuning.hpp"
#include "report/verdict.hpp"
#include "stats/summary.hpp"

namespace bakeoff {
namespace {

/// Says each thing once, with all the rows that it is true of.
class Remarks {
 public:
  Remarks(const Record& record, const Names& names) : record_(record), names_(names) {}

  void add(const Row& row, const std::string& text) {
    auto remark = std::ranges::find(remarks_, text, &Remark::text);
    if (remark == remarks_.end()) remark = remarks_.insert(remark, {text, {}});
    remark->rows.push_back(&row);
  }

  std::string render(const Style& style, const std::string& mark, Tone tone) const {
    std::string text;
    for (const Remark& remark : remarks_) {
      text += style.paragraph(mark, subject(remark.rows) + ": " + remark.text, tone);
      std::vector<std::string> logs;
      for (const Row* row : remark.rows) {
        if (tone == Tone::bad && !row->log.empty()) add_once(logs, row->log);
      }
      for (const auto& log : logs) text += style.paint("  log: " + log, Tone::faint) + '\n';
    }
    return text;
  }

 private:
  struct Remark {
    std::string text;
    std::vector<const Row*> rows;
  };

  std::string subject(const std::vector<const Row*>& rows) const {
    if (rows.size() == record_.results.size() && rows.size() > 1) return "every row";
    std::vector<std::string> subjects;
    for (const Row* row : rows) {
      const auto same_name = std::ranges::count(rows, row->name, &Row::name);
      const auto same_workload = std::ranges::count(rows, row->workload, &Row::workload);
      if (record_.method.scenario.picks_batch ||
          static_cast<std::size_t>(same_name) == record_.workloads.size()) {
        add_once(subjects, names_.candidate(*row));
      } else if (static_cast<std::size_t>(same_workload) == record_.rows_of(row->workload).size()) {
        add_once(subjects, names_.workload(row->workload));
      } else {
        subjects.push_back(names_.in_full(*row));
      }
    }
    return list_in_words(subjects);
  }

  const Record& record_;
  const Names& names_;
  std::vector<Remark> remarks_;
};

std::string heading(const Record& record, const Names& names, const Style& style) {
  std::vector<std::string> sources;
  for (const auto& source : record.sources) add_once(sources, source.path);
  std::vector<std::string> settings;
  if (!record.results.empty() && !record.is_of_functions()) {
    const Row& row = record.results.front();
    for (const auto& [name, shape] : row.shapes) {
      if (record.workloads.size() == 1 && row.shapes.size() <= 4)
        settings.push_back(one_line(name, 40) + " " + format_shape(shape));
    }
    if (!names.precision_varies) settings.push_back(row.precision);
    if (!names.device_varies) settings.push_back(row.device_label());
    if (!names.threads_vary) settings.push_back(count_of(static_cast<std::uint64_t>(row.threads), "thread"));
    if (!names.concurrency_varies && record.method.scenario.is_concurrent())
      settings.push_back(fmt::format("{} at once", row.concurrency));
  }
  if (const std::string label = scenario_label(record.method.scenario); !label.empty())
    settings.push_back(label);
  settings.push_back(record.method.effort + " effort");
  return style.paint(join(sources), Tone::strong) + "  " + style.paint(join(settings, " · "), Tone::faint) +
         '\n';
}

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
  bool withheld = false;
  for (const Row& row : record.results) {
    for (const auto& output : row.agreement.value_or(Agreement{}).outputs)
      if (row.agreement->gate == "numbers") add_once(limits, format_error(output.limit));
    withheld = withheld || (row.latency && !row.latency->p90_s);
  }
  if (limits.empty()) {
    return references.empty() ? ""
                              : fmt::format("Answers were compared with {} on {}.", list_in_words(references),
                                            join(inputs, "; "));
  }
  return fmt::format(
      "Answers were compared with {} on {}; the limit on relative error is {}, and the table shows the "
      "largest absolute difference.{}",
      list_in_words(references), join(inputs, "; "), join(limits, " or "),
      withheld ? fmt::format(" p90 is withheld below {} calls, and for calls too short to time singly.",
                             calls_for_p90)
               : "");
}

std::string environment_note(const Record& record) {
  const Machine& machine = record.machine;
  std::vector<std::string> parts{machine.cpu,
                                 count_of(static_cast<std::uint64_t>(machine.usable_cpus), "CPU")};
  if (machine.memory_bytes) parts.push_back(format_bytes(*machine.memory_bytes));
  parts.push_back(machine.os);
  for (const auto& [name, version] : record.runtimes) parts.push_back(fmt::format("{} {}", name, version));
  parts.push_back("bakeoff " + record.version);
  return join(parts);
}

std::string photo_remarks(const Record& record, const Style& style) {
  const PhotoRecord& photos = record.photos.value();
  std::string text;
  for (const auto& warning : {skipped_sentence(photos), guess_warning(photos.preprocessing)}) {
    if (!warning.empty()) text += style.paragraph("! ", warning, Tone::warning);
  }
  text += style.paragraph("· ", preprocessing_sentence(photos.preprocessing));
  if (std::ranges::all_of(record.results, [](const Row& row) { return row.stages.empty(); })) return text;
  return text + style.paragraph(
                    "· ", record.workloads.front().ranks_total
                              ? "Several pipelines race, so a call is the whole way from a photo's file to "
                                "its answer. Stages are means over the timed photos."
                              : "Rows are ranked by inference, as timed right after each photo's decoding; "
                                "--pipeline none times it alone. Stages are means over the timed photos.");
}

std::string remarks(const Record& record, const Names& names, const Style& style) {
  Remarks faults(record, names), doubts(record, names), notes(record, names);
  for (const Row& row : record.results) {
    if (row.status != Status::ok) {
      faults.add(row, row.stage == "plan" || row.stage == "interrupted"
                          ? row.reason
                          : fmt::format("{} at {}: {}", name_of(row.status), row.stage, row.reason));
    } else if (row.agreement && row.agreement->verdict == Verdict::inconclusive) {
      doubts.add(row, "agreement is inconclusive: " + row.agreement->reason);
    }
    if (!row.suspicion.empty())
      doubts.add(row,
                 row.suspicion + ", so the compiler has probably removed its work, unless it needs none");
    if (row.computed) notes.add(row, *row.computed);
    if (const std::string flips = flips_note(row); !flips.empty()) notes.add(row, flips);
    for (const auto& note : row.notes) notes.add(row, note);
    for (std::size_t i = 0; row.explanation && i < row.explanation->gaps.size(); ++i)
      notes.add(row, row.explanation->gaps[i]);
  }
  std::string text = faults.render(style, "✗ ", Tone::bad) + doubts.render(style, "? ", Tone::warning);
  if (record.interrupted)
    text += style.paragraph("! ", "The run was interrupted; these are the results so far.", Tone::warning);
  for (const auto& warning : record.warnings) text += style.paragraph("! ", warning, Tone::warning);
  if (record.photos) text += photo_remarks(record, style);
  text += notes.render(style, "· ", Tone::plain);
  for (const auto& note : record.notes) text += style.paragraph("· ", note);
  for (const Row& row : record.results) {
    if (record.tuning || record.is_of_functions() || row.rank != Rank::best || !row.break_even ||
        row.break_even->convert_calls == 0)
      continue;
    const auto against = std::ranges::find(record.results, row.break_even->against, &Row::name);
    const BreakEven& even = *row.break_even;
    text += style.paragraph(
        "· ", fmt::format("{} makes up for its costlier set-up after {}, against {}{}.", names.in_full(row),
                          count_of(even.convert_calls, "call"),
                          against == record.results.end() ? even.against : names.candidate(*against),
                          even.launch_calls == even.convert_calls
                              ? ""
                              : fmt::format("; once converted, after {}", format_count(even.launch_calls))));
  }
  for (const auto& note : {scenario_note(record.method.scenario), limits_note(record), devices_note(record),
                           method_note(record), gate_note(record), environment_note(record)}) {
    if (!note.empty()) text += style.paragraph("· ", note, Tone::faint);
  }
  return text;
}

}  // namespace

std::string render_terminal(const Record& record, const Style& style) {
  const Names names(record);
  std::string text = heading(record, names, style) + '\n';
  for (const Table& table : {results_table(record), stages_table(record), devices_table(record),
                             answers_table(record), setup_table(record)}) {
    if (const std::string rendered = table.render(style); !rendered.empty()) text += rendered + '\n';
  }
  text += remarks(record, names, style) + '\n';
  text += render_profiles(record, style) + render_roofline(record, style) + render_errors(record, style);
  auto reasons = record.is_of_functions() ? crossover_sentences(record) : speed_sentences(record);
  std::ranges::move(overtaking_sentences(record), std::back_inserter(reasons));
  for (const auto& sentence : reasons)
    text += style.paragraph("· ", sentence) + (&sentence == &reasons.back() ? "\n" : "");
  if (record.tuning) return text + render_tuning(record, style);
  const auto sentences = verdict_sentences(record);
  for (const auto& sentence : sentences)
    text += style.paragraph("", sentence, &sentence == &sentences.back() ? Tone::strong : Tone::plain);
  return text;
}

}  // namespace bakeoff
