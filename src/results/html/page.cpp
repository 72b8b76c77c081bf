#include "results/html/page.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "page_assets.hpp"
#include "results/html/answers.hpp"
#include "results/html/charts.hpp"
#include "results/html/frontier.hpp"
#include "results/html/markup.hpp"
#include "results/html/study_plots.hpp"

namespace bakeoff {
namespace {

/// More sentences than this under the verdict are folded.
constexpr std::size_t most_open_points = 6;
constexpr std::size_t most_lead_bytes = 120;

std::string html_verdict(const Summary& summary) {
  std::string points;
  for (std::size_t i = 0; i + 1 < summary.verdict.size(); ++i)
    points += "<li>" + escaped(summary.verdict[i]) + "</li>";
  for (const auto& reason : summary.reasons) points += "<li>" + escaped(reason) + "</li>";
  if (!points.empty()) points = "<ul>" + points + "</ul>";
  if (summary.verdict.size() + summary.reasons.size() > most_open_points + 1)
    points = "<details><summary>One by one</summary>" + points + "</details>";
  std::string tiles;
  for (const KeyFigure& figure :
       summary.first_screen ? summary.first_screen->figures : std::vector<KeyFigure>{})
    tiles += fmt::format("<div><span>{}</span><strong>{}</strong><span>{}</span></div>",
                         escaped(figure.label), escaped(figure.value), escaped(figure.detail));
  if (!tiles.empty()) points.insert(0, "<div class=\"tiles\">" + tiles + "</div>");
  const std::string answer = summary.verdict.empty() ? "" : summary.verdict.back();
  // A long answer has only its first clause in large type.
  const std::size_t mark = std::min(answer.find(": "), answer.find(". "));
  const std::size_t lead = answer.size() > most_lead_bytes && mark != answer.npos ? mark + 1 : answer.size();
  return fmt::format("<div class=\"verdict {}\"><p><b>{}</b>{}</p>{}</div>\n", class_of(summary.tone),
                     escaped(answer.substr(0, lead)), escaped(answer.substr(lead)), points);
}

std::string html_remarks(const Summary& summary, std::initializer_list<Tone> tones) {
  std::string text;
  for (const Remark& remark : summary.remarks) {
    if (!contains(tones, remark.tone)) continue;
    text += fmt::format("<li class=\"{}\">{}", class_of(remark.tone), escaped(remark.text));
    for (const auto& log : remark.logs) text += "<br><code>" + escaped(log) + "</code>";
    text += "</li>\n";
  }
  return text.empty() ? "" : "<ul class=\"remarks\">" + text + "</ul>";
}

std::string table_titled(const Summary& summary, const std::string& title) {
  const auto found = std::ranges::find(summary.tables, title, &TitledTable::title);
  return found == summary.tables.end() ? "" : html_table(found->table);
}

std::string html_environment(const Record& record) {
  const Machine& machine = record.machine;
  const Conditions& conditions = record.conditions;
  const auto known = [](std::optional<double> value, double scale, const char* unit) {
    return value ? fmt::format("{:.1f}{}", *value * scale, unit) : "unknown";
  };
  std::vector<std::pair<std::string, std::string>> facts{
      {"CPU", fmt::format("{}, {} of {} usable", machine.cpu, machine.usable_cpus, machine.cpus)},
      {"Instructions", fmt::format("{}, {} bits; {}", machine.architecture, machine.word_bits,
                                   join(machine.instruction_sets, " "))},
      {"Memory", machine.memory_bytes ? format_bytes(*machine.memory_bytes) : "unknown"},
      {"System", machine.os + ", " + machine.kernel},
      {"Governor", machine.governor.value_or("unknown")},
      {"Meanwhile",
       fmt::format("other load {}, steal {}, temperature {}", known(conditions.other_load_cpus, 1, " CPUs"),
                   known(conditions.steal_share, 100, "%"), known(conditions.temperature_c, 1, " °C"))}};
  for (const Gpu& gpu : record.gpus) facts.emplace_back("GPU", gpu.name + ", driver " + gpu.driver);
  append(facts, record.runtimes);
  facts.emplace_back("bakeoff",
                     fmt::format("{}, seed {}, {}", record.version, record.method.seed, record.created));
  std::string text = "<div class=\"card\"><dl>";
  for (const auto& [name, value] : facts)
    text += fmt::format("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(value));
  const std::string command = escaped(shell_line(record.command));
  return text + "</dl></div>" +
         html_card("To repeat it", "", command.empty() ? "" : "<pre class=\"command\">" + command + "</pre>");
}

std::string html_findings(const Summary& summary) {
  std::string text;
  for (const Section& finding : summary.findings) {
    std::string body = finding.hint.empty() ? "" : "<p class=\"faint\">" + escaped(finding.hint) + "</p>";
    for (const Passage& passage : finding.passages)
      body += passage.text.empty() ? html_table(passage.table)
                                   : fmt::format("<p class=\"finding {}\">{}</p>\n", class_of(passage.tone),
                                                 escaped(passage.text));
    text += html_section(finding.title, body);
  }
  return text;
}

std::string html_record(const Record& record, const Summary& summary) {
  const Charts charts(record);
  const std::string omissions = charts.omissions();
  Plots steadiness = charts.distributions();
  append(steadiness, charts.time_order());
  return html_verdict(summary) + html_remarks(summary, {Tone::warning}) +
         html_section("Speed", html_plots(charts.ratios()) +
                                   (omissions.empty() ? "" : "<p class=\"faint\">" + omissions + "</p>") +
                                   table_titled(summary, "Results") + table_titled(summary, "Generation")) +
         html_section("Frontier", html_plots(frontier_plots(record))) +
         html_section("Failures", html_remarks(summary, {Tone::bad})) + html_findings(summary) +
         html_section("Scaling", html_plots(charts.scaling())) +
         html_section("Stages", html_plots(charts.stages()) + table_titled(summary, "Stages")) +
         html_section("Devices", table_titled(summary, "Devices")) +
         html_section("Answers", html_plots(charts.error_against_speed()) + table_titled(summary, "Answers") +
                                     table_titled(summary, "Continuations") + html_classes(record)) +
         html_section("Samples that changed most", html_changed_samples(record)) +
         html_section("Steadiness", html_plots(steadiness)) +
         html_section("Costs", html_plots(charts.costs()) + table_titled(summary, "Set-up")) +
         html_section("Notes", html_remarks(summary, {Tone::plain, Tone::faint})) +
         html_section("Environment", html_environment(record));
}

std::string html_overview(const Summary& summary, const Study& study) {
  std::string text = html_verdict(summary) + html_remarks(summary, {Tone::bad, Tone::warning});
  for (const TitledTable& each : summary.tables) text += html_section(each.title, html_table(each.table));
  text += html_section("Ratios", html_plots(ratio_plots(summary)));
  if (!study.lines.empty())
    text += html_section("Study", html_plots(study_plots(study)) + html_table(study_table(study)) +
                                      "<p class=\"faint\">" + escaped(study_caption(study)) + "</p>");
  return text + html_section("Notes", html_remarks(summary, {Tone::plain, Tone::faint}));
}

}  // namespace

std::string render_page(const std::optional<Summary>& overview, std::span<const Record> records) {
  const Summary head = overview ? *overview : summarise(records.front());
  std::string body = overview ? html_overview(head, study_of(records)) : html_record(records.front(), head),
              folded;
  for (const Record& record : overview ? records : std::span<const Record>()) {
    const Summary summary = summarise(record);
    folded += fmt::format(
        "<details class=\"run\"><summary><b>{}</b> <span class=\"faint\">{}</span></summary>{}</details>\n",
        escaped(summary.title), escaped(summary.settings), html_record(record, summary));
  }
  // The policy keeps the page from loading or sending anything, whatever it holds.
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0} · bakeoff</title>
<style>{1}</style></head>
<body><main><header><div><p class="brand">bakeoff</p><h1>{0}</h1><p class="faint">{2}</p></div>
<button id="theme" title="Light or dark" aria-label="Light or dark">◐</button></header>
{3}{4}</main>
<script>{5}</script></body></html>
)",
                     escaped(head.title), page_css, escaped(head.settings), body,
                     html_section("Each run", folded), page_js);
}

bool is_page(std::string_view text) {
  return text.starts_with("<!doctype html>") && text.find(" · bakeoff</title>") < text.find("<body>");
}

}  // namespace bakeoff
