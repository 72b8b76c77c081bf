#include "results/html/answers.hpp"

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/names.hpp"
#include "results/html/markup.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_shown_classes = 100;

std::string html_answer(const std::string& title, const std::string& png, const std::string& words) {
  const std::string picture =
      png.empty() ? "" : fmt::format(R"(<img alt="" src="data:image/png;base64,{}">)", escaped(png));
  return fmt::format("<div>{}<p><b>{}</b> {}</p></div>", picture, escaped(title), escaped(words));
}

}  // namespace

std::string html_classes(const Record& record) {
  const Names names(record);
  std::string text;
  for (const Row& row : record.results) {
    if (!row.accuracy || row.accuracy->classes.empty()) continue;
    std::vector<Figure> classes = row.accuracy->classes;
    std::stable_sort(classes.begin(), classes.end(), [](const Figure& one, const Figure& other) {
      return one.change.value_or(Interval{}).value < other.change.value_or(Interval{}).value;
    });
    const std::string rest =
        classes.size() > most_shown_classes
            ? fmt::format(" (the {} of {} that lose most)", most_shown_classes, format_count(classes.size()))
            : "";
    classes.resize(std::min(classes.size(), most_shown_classes));
    const Table::Rows lines = mapped(classes, [](const Figure& own) {
      const bool has_changed = own.change && own.change->value != 0;
      return std::vector<Cell>{{one_line(own.name, 60)},
                               {format_count(own.samples)},
                               {format_interval("top1", own.interval())},
                               {has_changed ? format_interval("top1", *own.change, true) : ""}};
    });
    text += fmt::format(
        "<details class=\"run\"><summary>{} by class{}</summary>{}</details>\n", escaped(names.in_full(row)),
        rest,
        html_table(Table({"class", "labelled", class_metric_label(row.accuracy->metric), "change, in points"},
                         "<>>>", lines)));
  }
  return text;
}

std::string html_changed_samples(const Record& record) {
  const Names names(record);
  std::string cards;
  for (const Row& row : record.results) {
    for (const ChangedSample& sample : row.changed) {
      cards += html_card(sample.sample, "",
                         "<div class=\"pair\">" +
                             html_answer("Reference", sample.reference_png, sample.reference) +
                             html_answer(names.in_full(row), sample.answer_png, sample.answer) + "</div>");
    }
  }
  return html_grid(cards);
}

}  // namespace bakeoff
