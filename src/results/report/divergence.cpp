
#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/check/loss.hpp"
#include "results/decide/names.hpp"
#include "results/report/explanation.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t listed_layers = 5;

std::string error_text(double error) { return error >= boundless_error ? "overflow" : format_error(error); }

std::string first_sentence(const Divergence& found) {
  const std::string compared =
      fmt::format("{} compared with {}", count_of(found.tensors, "tensor"), found.baseline);
  if (!found.first)
    return fmt::format("none of the {} is off by more than {}.", compared, format_error(found.limit));
  const TensorError& first = *found.first;
  const std::string where =
      fmt::format("\"{}\", from {} \"{}\"", one_line(first.tensor, 80), first.op, one_line(first.layer, 80));
  if (first.span > fused_span) {
    return fmt::format(
        "of {}, the first to {} is \"{}\". The fault cannot be placed more closely than in the {} layers "
        "from "
        "\"{}\" to \"{}\", since the tensors between them could not be paired by name.",
        compared, first.overflows ? "overflow" : "be off by more than " + format_error(found.limit),
        one_line(first.tensor, 80), first.span, one_line(first.layer, 80), one_line(first.last_layer, 80));
  }
  if (first.overflows)
    return fmt::format("of {}, the first to overflow is {}, whose values should reach {}.", compared, where,
                       format_error(first.peak));
  return fmt::format("of {}, the first to be off by more than {} is {}: {} where its inputs are off by {}.",
                     compared, format_error(found.limit), where, error_text(first.error),
                     error_text(first.inherited));
}

void add_divergence(Section& finding, const std::string& name, const Divergence& found) {
  finding.say(name + ": " + first_sentence(found));
  if (found.vanishes || found.worsens) {
    finding.say(
        fmt::format(
            "Exposing the inner tensors {}: the outputs are off by {} with them and {} without. {}",
            found.vanishes ? "makes the fault vanish" : "makes the error larger",
            error_text(found.exposed_error), error_text(found.plain_error),
            found.vanishes
                ? "So it lies in what the runtime fuses or optimises, and these figures do not show it."
                : "The runtime keeps more precision between operators than these figures show."),
        Tone::warning);
  }
  Table::Rows lines;
  for (const TensorError& tensor : found.worst) {
    lines.push_back(
        {{abridged(tensor.layer + (tensor.span > fused_span ? " to " + tensor.last_layer : ""), 60)},
         {one_line(tensor.op, 40)},
         {error_text(tensor.inherited)},
         {error_text(tensor.error)}});
  }
  finding.show(Table({"layers that add most error", "kind", "before", "after"}, "<<>>", lines));
}

std::string fate(const Record& record, const Row& failed, const Row& mended) {
  if (mended.status != Status::ok || !mended.agrees()) {
    return fmt::format("On samples that the search never saw it does not pass: {}.",
                       mended.reason.empty() && mended.agreement ? mended.agreement->reason : mended.reason);
  }
  const Row* twin = fp32_twin(record, failed);
  return fmt::format(
      "It passes on samples that the search never saw, and takes {} a call{}. To run it: --precision {} "
      "--backend {}",
      format_seconds(mended.latency.value_or(Latency{}).median_s),
      twin != nullptr && twin->latency ? " against " + format_seconds(twin->latency->median_s) + " in fp32"
                                       : "",
      mended.precision, shell_word(with_options(mended.backend, mended.options)));
}

void add_way_out(Section& finding, const Record& record, const Row& row, const WayOut& way) {
  const std::string name = Names(record).candidate(row);
  if (!way.is_found()) {
    finding.say(fmt::format("{}: none was found: {}.", name, way.obstacle));
  } else {
    const auto mended = std::ranges::find(record.results, way.row, &Row::name);
    finding.say(
        fmt::format("{}: {}, found in {} on {}. {}", name, changes_in_words(way),
                    count_of(way.trials, "trial"), count_of(way.samples, "sample"),
                    mended == record.results.end() ? "It was not raced." : fate(record, row, *mended)));
  }
  if (way.cut_short && way.is_found() && !way.kept.empty())
    finding.say("--time-limit ended the search, so fewer layers may do.");
  const std::string measure = loss_label(way.figure);
  Table::Rows lines;
  for (const LayerError& layer : std::span(way.errors).first(std::min(listed_layers, way.errors.size()))) {
    lines.push_back({{abridged(layer.layers, 80)}, {error_text(layer.error)}});
  }
  finding.show(Table({"layers that harm most", measure + " with it alone in " + row.precision}, "<>", lines));
}

}  // namespace

std::string changes_in_words(const WayOut& way) {
  std::vector<std::string> changes;
  if (!way.passes.empty()) changes.push_back("apply the passes " + way.passes);
  if (!way.kept.empty())
    changes.push_back(fmt::format("keep {} of {} layers in float", way.kept.size(), way.layers));
  return list_in_words(changes);
}

Section divergences_finding(const Record& record) {
  Section finding{"Where the answers go wrong"};
  for (const Row& row : record.results) {
    if (row.explanation && row.explanation->divergence)
      add_divergence(finding, Names(record).candidate(row), *row.explanation->divergence);
  }
  return finding;
}

Section ways_out_finding(const Record& record) {
  Section finding{"A way out"};
  for (const Row& row : record.results) {
    if (row.explanation && row.explanation->way_out)
      add_way_out(finding, record, row, *row.explanation->way_out);
  }
  return finding;
}

}  // namespace bakeoff
