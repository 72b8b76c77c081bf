#include "results/report/terminal.hpp"

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

/// A first screen has at most so many faults and so many doubts, and a runtime's complaint takes two lines.
constexpr std::size_t most_remarks = 5, most_fault_bytes = 230;

std::string heading_of(const std::string& title, const std::string& settings, const Style& style) {
  const std::string name = style.paint(title, Tone::strong);
  if (settings.empty()) return name + "\n\n";
  const bool fits = display_width(printable(title + "  " + settings)) <= style.columns;
  return name + (fits ? "  " : "\n") + style.paragraph("", settings, Tone::faint) + '\n';
}

std::string render_remark(const Remark& remark, const Style& style) {
  const char* mark = remark.tone == Tone::bad       ? "✗ "
                     : remark.is_doubt              ? "? "
                     : remark.tone == Tone::warning ? "! "
                                                    : "· ";
  std::string text = style.paragraph(mark, remark.text, remark.tone);
  for (const auto& log : remark.logs) text += style.paint("  log: " + log, Tone::faint) + '\n';
  return text;
}

std::string render_finding(const Section& finding, const Style& style) {
  std::string text;
  bool is_whole = true;
  for (const Passage& passage : finding.passages) {
    is_whole = is_whole && (style.verbose || passage.is_vital);
    if (!style.verbose && !passage.is_vital) continue;
    text += passage.text.empty()
                ? (text.empty() || text.ends_with("\n\n") ? "" : "\n") + passage.table.render(style) + '\n'
                : style.paragraph("· ", passage.text, passage.tone);
  }
  if (text.empty()) return "";
  return (is_whole ? heading_of(finding.title, finding.hint, style) : "") + text +
         (text.ends_with("\n\n") ? "" : "\n");
}

/// Where nothing can be shipped, the faults are all that there is to say, so they are given in full.
std::vector<Remark> vital_remarks(const Summary& summary) {
  std::vector<Remark> remarks;
  std::map<Tone, std::size_t> counts;
  std::size_t left_out = 0;
  for (Remark remark : summary.remarks) {
    if (!remark.is_vital) continue;
    if (summary.tone != Tone::bad && remark.tone == Tone::bad)
      remark = {Tone::bad, abridged(remark.text, most_fault_bytes)};
    if ((remark.tone == Tone::bad || remark.is_doubt) && ++counts[remark.tone] > most_remarks) {
      ++left_out;
    } else {
      remarks.push_back(std::move(remark));
    }
  }
  if (left_out > 0)
    remarks.push_back(
        {Tone::warning, fmt::format("--verbose shows {} like these.", count_of(left_out, "more remark"))});
  return remarks;
}

/// Returns a summary that has only what the first screen shows.
Summary abridged_summary(const Summary& summary) {
  Summary brief = summary;
  brief.remarks = vital_remarks(summary);
  brief.tables.resize(std::min<std::size_t>(1, brief.tables.size()));
  if (const auto& screen = summary.first_screen) {
    brief.settings = screen->settings;
    brief.tables = {{"", screen->table}};
    brief.verdict = screen->verdict;
    for (const std::string& caveat : screen->caveats) brief.remarks.push_back({Tone::warning, caveat});
  }
  return brief;
}

std::string render_all(const Summary& summary, const std::string& key, const Style& style) {
  std::string text = heading_of(summary.title, summary.settings, style);
  for (const TitledTable& each : summary.tables)
    text += each.table.render(style) + (key.empty() ? "" : style.paragraph("  ", key, Tone::faint)) + '\n';
  for (const Remark& remark : summary.remarks) text += render_remark(remark, style);
  if (!summary.remarks.empty()) text += '\n';
  for (const Section& finding : summary.findings) text += render_finding(finding, style);
  for (const auto& sentence : summary.reasons)
    text += style.paragraph("· ", sentence) + (&sentence == &summary.reasons.back() ? "\n" : "");
  for (const auto& sentence : summary.verdict)
    text += style.paragraph("", sentence, &sentence == &summary.verdict.back() ? Tone::strong : Tone::plain);
  return text;
}

}  // namespace

std::string render_terminal(const Summary& summary, const Style& style) {
  if (style.verbose) return render_all(summary, "", style);
  return render_all(abridged_summary(summary), summary.first_screen ? summary.first_screen->key : "", style);
}

std::string render_terminal(const Record& record, const Style& style) {
  return render_terminal(summarise(record), style);
}

}  // namespace bakeoff
