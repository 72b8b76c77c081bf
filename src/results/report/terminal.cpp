#include "results/report/terminal.hpp"

namespace bakeoff {

std::string render_terminal(const Summary& summary, const Style& style, const std::string& findings) {
  std::string text = style.paint(summary.title, Tone::strong);
  if (!summary.settings.empty()) text += "  " + style.paint(summary.settings, Tone::faint);
  text += "\n\n";
  for (const TitledTable& each : summary.tables) text += each.table.render(style) + '\n';
  for (const Remark& remark : summary.remarks) {
    const char* mark = remark.tone == Tone::bad       ? "✗ "
                       : remark.is_doubt              ? "? "
                       : remark.tone == Tone::warning ? "! "
                                                      : "· ";
    text += style.paragraph(mark, remark.text, remark.tone);
    for (const auto& log : remark.logs) text += style.paint("  log: " + log, Tone::faint) + '\n';
  }
  text += (summary.remarks.empty() ? "" : "\n") + findings;
  for (const auto& sentence : summary.reasons)
    text += style.paragraph("· ", sentence) + (&sentence == &summary.reasons.back() ? "\n" : "");
  for (const auto& sentence : summary.verdict)
    text += style.paragraph("", sentence, &sentence == &summary.verdict.back() ? Tone::strong : Tone::plain);
  return text;
}

std::string render_terminal(const Record& record, const Style& style) {
  return render_terminal(summarise(record), style, render_findings(record, style));
}

}  // namespace bakeoff
