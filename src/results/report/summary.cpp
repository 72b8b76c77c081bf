#include "results/report/summary.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/ci_gate.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/report/explanation.hpp"
#include "results/report/first_screen.hpp"
#include "results/report/generation.hpp"
#include "results/report/remarks.hpp"
#include "results/report/sentences.hpp"
#include "results/report/terminal.hpp"
#include "results/report/tuning.hpp"

namespace bakeoff {
namespace {

/// A `brief` line leaves out what is usual, and says what the answers were judged on and as.
std::string settings_line(const Record& record, bool brief) {
  const Names names(record);
  std::vector<std::string> settings;
  if (!record.results.empty() && !record.is_of_functions() && !record.results.front().precision.empty()) {
    const Row& row = record.results.front();
    for (const auto& [name, shape] : row.shapes) {
      if (record.workloads.size() == 1 && row.shapes.size() <= (brief ? 1 : 4))
        settings.push_back((brief ? "" : one_line(name, 40) + " ") + format_shape(shape));
    }
    if (!names.precision_varies) settings.push_back(row.precision_label());
    if (!names.device_varies && !(brief && row.device == "cpu")) settings.push_back(row.device_label());
    if (!names.threads_vary) settings.push_back(count_of(static_cast<std::uint64_t>(row.threads), "thread"));
    if (!names.concurrency_varies && record.method.scenario.is_concurrent())
      settings.push_back(fmt::format("{} at once", row.concurrency));
  }
  if (record.is_of_generation()) {
    const WorkloadRecord& first = record.workloads.front();
    if (record.workloads.size() == 1 && first.dimensions.contains("prompt"))
      settings.push_back(fmt::format("{} prompt tokens", first.dimensions.at("prompt")));
    settings.push_back(count_of(first.new_tokens, "new token"));
  }
  Scenario scenario = record.method.scenario;
  if (!record.workloads.empty() && record.workloads.front().rate) scenario.rate.reset();
  if (const std::string label = scenario_label(scenario); !label.empty()) settings.push_back(label);
  if (!brief || record.method.effort != "normal") settings.push_back(record.method.effort + " effort");
  if (brief && !record.workloads.empty() && !record.is_of_functions()) {
    const WorkloadRecord& workload = record.workloads.front();
    if (workload.stream) settings.push_back("a stream of " + count_of(workload.stream->frames, "frame"));
    if (workload.task && workload.task->kind != TaskKind::other && !record.is_of_generation())
      settings.emplace_back(name_of(workload.task->kind));
    if (!workload.inputs.empty()) settings.push_back(workload.inputs);
  }
  if (!record.on.empty()) settings.push_back("on " + record.on);
  return join(settings, " · ");
}

Tone tone_of(const Record& record) {
  if (record.method.gate.any()) {
    const GateResult gate = judge_gate(record).result;
    return gate == GateResult::passes ? Tone::good : gate == GateResult::fails ? Tone::bad : Tone::warning;
  }
  const Decision last = record.decisions.empty() ? Decision{} : record.decisions.back();
  if (last.ground == Ground::requirement || last.ground == Ground::nothing_ran) return Tone::bad;
  return last.ground == Ground::unverified || !last.caveats.empty() ? Tone::warning : Tone::good;
}

/// The shipped row against the nearest other.
std::string lead_cell(const Record& record, const Names& names, const Row& shipped) {
  const Row* second = runner_up(record, shipped);
  if (second == nullptr) return "";
  return is_shown_slower(record, *second, shipped)
             ? fmt::format("{} over {}", format_ratio(ratio_between(record, *second, shipped).value()),
                           names.candidate(*second))
             : "none shown over " + names.candidate(*second);
}

std::string caution_cell(const Record& record, const Decision& decision) {
  if (decision.ground == Ground::requirement) return "requirement not met";
  if (decision.ground == Ground::unverified) return "not verified";
  std::size_t faults = 0, doubts = 0;
  for (const std::size_t row : record.rows_of(*decision.workload)) {
    faults += record.results[row].status == Status::ok ? 0 : 1;
    doubts += record.results[row].status == Status::ok && !record.results[row].agrees() ? 1 : 0;
  }
  return faults > 0   ? count_of(faults, "row") + " not ok"
         : doubts > 0 ? count_of(doubts, "row") + " not verified"
                      : "";
}

}  // namespace

Summary summarise(const Record& record) {
  Summary summary{.title = record.title(), .settings = settings_line(record, false), .tone = tone_of(record)};
  for (const Decision& decision : record.decisions) summary.verdict.push_back(decision.in_full());
  std::ranges::move(judge_gate(record).sentences, std::back_inserter(summary.verdict));
  summary.tables = {{"Results", results_table(record)}, {"Generation", generation_table(record)},
                    {"Stages", stages_table(record)},   {"Devices", devices_table(record)},
                    {"Answers", answers_table(record)}, {"Continuations", continuations_table(record)},
                    {"Set-up", setup_table(record)}};
  std::erase_if(summary.tables, [](const TitledTable& each) { return each.table.columns().empty(); });
  summary.remarks = remarks_on(record);
  summary.reasons = record.is_of_functions() ? crossover_sentences(record) : speed_sentences(record);
  std::ranges::move(overtaking_sentences(record), std::back_inserter(summary.reasons));
  std::ranges::move(end_to_end_sentences(record), std::back_inserter(summary.reasons));
  summary.findings = {profiles_finding(record), roofline_finding(record), divergences_finding(record),
                      ways_out_finding(record), tuning_finding(record)};
  std::erase_if(summary.findings, [](const Section& finding) { return finding.passages.empty(); });
  summary.first_screen = first_screen_of(record);
  summary.first_screen->settings = settings_line(record, true);
  return summary;
}

Summary summarise_suite(std::span<const Record> records) {
  Table::Rows lines;
  std::size_t faulty = 0;
  for (const Record& record : records) {
    const Names names(record);
    faulty += record.exit_code != 0 ? 1 : 0;
    for (const Decision& decision : record.decisions) {
      if (!decision.workload) continue;
      const Row* shipped = decision.ship ? &record.results[*decision.ship] : nullptr;
      lines.push_back(
          {{record.title()},
           {record.on},
           {record.workloads.size() > 1 ? names.workload(*decision.workload) : ""},
           shipped != nullptr ? Cell{names.candidate(*shipped), Tone::strong} : Cell{"nothing", Tone::bad},
           {shipped != nullptr ? goal_figure(record.method.scenario, *shipped) : ""},
           {shipped != nullptr ? lead_cell(record, names, *shipped) : ""},
           {caution_cell(record, decision), Tone::warning}});
    }
  }
  const Table table({"model", "on", "workload", "ship", "time", "lead", "caution"}, "<<<<><<", lines, 3);
  if (records.empty()) return {.title = "No run"};
  return {.title = count_of(records.size(), "run"),
          .verdict = {faulty == 0 ? "Every run went well."
                                  : fmt::format("{} of {} went wrong or left a doubt; see each one's report.",
                                                faulty, count_of(records.size(), "run"))},
          .tone = faulty == 0 ? Tone::good : Tone::warning,
          .tables = {{"Models", table}}};
}

void edit_texts(Summary& summary, const std::function<void(std::string&)>& edit) {
  edit(summary.title);
  edit(summary.settings);
  std::ranges::for_each(summary.verdict, edit);
  std::ranges::for_each(summary.reasons, edit);
  for (TitledTable& each : summary.tables) each.table.edit_texts(edit);
  for (Remark& remark : summary.remarks) {
    edit(remark.text);
    std::ranges::for_each(remark.logs, edit);
  }
  for (RatioGroup& group : summary.ratios) {
    edit(group.title);
    for (RatioGroup::Line& line : group.lines) edit(line.name);
  }
}

}  // namespace bakeoff
