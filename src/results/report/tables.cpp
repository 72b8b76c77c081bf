#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/core/lists.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/scores.hpp"
#include "results/decide/suspicion.hpp"
#include "results/report/row_table.hpp"
#include "results/report/terminal.hpp"

namespace bakeoff {
namespace {

using Align = Table::Align;

std::string seconds(std::optional<double> value) { return value ? format_seconds(*value) : ""; }
std::string bytes(std::optional<std::uint64_t> value) { return value ? format_bytes(*value) : ""; }

std::string ratio_cell(const std::optional<Ratio>& ratio) {
  if (!ratio || (ratio->is_vague() && ratio->low <= 1)) return "";
  return ratio->is_vague() ? "at least " + format_times(ratio->low) + "×" : format_times(ratio->value) + "×";
}

bool is_vague(const StageTime& time) { return Ratio{time.seconds, time.low, time.high}.is_vague(); }

Cell rank_cell(const Record& record, const Row& row) {
  // A tuning often ships another row than the fastest, and only that one is marked.
  if (record.tuning && record.ships(row)) return {"shipped", Tone::good};
  if (record.tuning && row.rank)
    return {row.rank == Rank::best ? "fastest" : std::string(name_of(*row.rank)), Tone::plain};
  if (row.rank)
    return {std::string(name_of(*row.rank)), row.rank == Rank::slower       ? Tone::plain
                                             : row.rank == Rank::unresolved ? Tone::warning
                                                                            : Tone::good};
  return {std::string(name_of(row.status)),
          row.status == Status::unsupported || row.status == Status::unavailable ? Tone::faint : Tone::bad};
}

Cell agreement_cell(const Row& row) {
  if (!row.agreement) return {};
  const Verdict verdict = row.agreement->verdict;
  if (verdict == Verdict::inconclusive) return {"inconclusive", Tone::warning};
  const std::string& gate = row.agreement->gate;
  return {fmt::format("{} {}", name_of(verdict),
                      gate == "numbers" ? format_error(row.agreement->max_abs) : "by " + gate),
          verdict == Verdict::fail ? Tone::bad : Tone::plain};
}

/// Only a model whose one output is a row of scores for each sample has labels.
std::string labels_cell(const Row& row) {
  if (!row.function.empty() || row.accuracy || !row.agreement || row.agreement->outputs.size() != 1 ||
      row.agreement->outputs[0].labels == 0)
    return "";
  if (const auto& figures = row.agreement->outputs[0].task; figures && figures->task != TaskKind::classifier)
    return "";
  const OutputAgreement& output = row.agreement->outputs[0];
  return output.same_labels == output.labels
             ? "same"
             : fmt::format("{} of {} differ", output.labels - output.same_labels, output.labels);
}

/// Returns the names of the figures that any row has, in their order.
std::vector<std::string> figure_names(const Record& record,
                                      const std::function<std::vector<Figure>(const Row&)>& figures_of) {
  std::vector<std::string> names;
  for (const Row& row : record.results) {
    for (const Figure& figure : figures_of(row)) add_once(names, figure.name);
  }
  return names;
}

std::string percent(std::optional<double> share, int decimals) {
  return share ? fmt::format("{:.{}f}%", 100 * *share, decimals) : "";
}
std::string four_decimals(std::optional<double> value) { return value ? fmt::format("{:.4f}", *value) : ""; }

void add_accuracy_columns(const Record& record, RowTable& rows) {
  const auto scored =
      std::ranges::find_if(record.results, [](const Row& row) { return row.accuracy.has_value(); });
  if (scored == record.results.end()) return;
  using Show = std::function<std::string(const Accuracy&)>;
  const auto column = [&](const std::string& heading, Align align, const Show& show) {
    rows.text(heading, align, [&](const Row& row) { return row.accuracy ? show(*row.accuracy) : ""; });
  };
  const std::string& metric = scored->accuracy->metric;
  column(metric_label(metric), Align::right,
         [&](const Accuracy& own) { return format_metric(metric, own.value); });
  column(is_in_percent(metric) ? "change, in points" : "change", Align::left, [&](const Accuracy& own) {
    return own.change && (own.change->flipped > 0 || own.change->value.value != 0)
               ? format_interval(metric, own.change->value, true)
               : "";
  });
  column("top-5", Align::right, [](const Accuracy& own) { return percent(own.top5, 2); });
  column("loss", Align::right, [](const Accuracy& own) { return four_decimals(own.loss); });
  for (const std::string& name : figure_names(record, [](const Row& row) {
         return row.accuracy ? row.accuracy->figures : std::vector<Figure>{};
       })) {
    column(metric_label(name), Align::right, [&](const Accuracy& own) {
      const auto figure = std::ranges::find(own.figures, name, &Figure::name);
      return figure == own.figures.end() || name == "top5" || name == "loss"
                 ? ""
                 : format_metric(name, figure->value);
    });
  }
  column("flipped", Align::right,
         [](const Accuracy& own) { return own.change && own.top1 ? format_count(own.change->flipped) : ""; });
}

void add_task_columns(const Record& record, RowTable& rows) {
  using Show = std::function<std::string(const OutputAgreement&, const TaskFigures&)>;
  const auto column = [&](const std::string& heading, const Show& show) {
    rows.text(heading, Align::right, [&](const Row& row) {
      const OutputAgreement* output = judged_output(record, row);
      return output != nullptr ? show(*output, *output->task) : "";
    });
  };
  const auto figures_of = [&](const Row& row) {
    const OutputAgreement* output = judged_output(record, row);
    return output != nullptr ? output->task->figures : std::vector<Figure>{};
  };
  for (const std::string& name : figure_names(record, figures_of)) {
    column(metric_label(name), [&](const auto&, const TaskFigures& own) {
      const auto figure = std::ranges::find(own.figures, name, &Figure::name);
      return figure == own.figures.end() ? "" : format_interval(name, figure->interval());
    });
  }
  // A stored record may have these without an interval.
  column("error", [](const auto& output, const auto& own) {
    return own.figures.empty() && !own.cosine_mean ? format_error(output.relative_l2) : "";
  });
  column("mean cosine", [](const auto&, const auto& own) {
    return own.figures.empty() ? four_decimals(own.cosine_mean) : "";
  });
  column("least cosine", [](const auto&, const auto& own) { return four_decimals(own.cosine_min); });
  column("centred cosine", [](const auto&, const auto& own) {
    return own.figures.empty() ? four_decimals(own.centred_cosine) : "";
  });
  column("unrelated", [](const auto&, const auto& own) {
    return own.unrelated_l2 && own.task == TaskKind::other ? format_error(*own.unrelated_l2) : "";
  });
  if (std::ranges::any_of(record.results, [](const Row& row) { return row.accuracy && row.accuracy->top1; }))
    return;
  column("same top answer", [](const auto&, const auto& own) {
    return own.task == TaskKind::classifier || own.task == TaskKind::text_generation
               ? fmt::format("{} of {}", own.samples - own.flips, own.samples)
               : "";
  });
}

void add_work_columns(const Record& record, RowTable& rows) {
  using Amount = double (*)(const Roofline&);
  const auto columns = [&](const std::string& unit, Amount amount, Amount peak) {
    const auto per_s = [&](const Row& row) {
      const auto& work = record.workloads[row.workload].work;
      return work && row.latency ? amount(*work) / row.latency->median_s : 0;
    };
    rows.text(unit, Align::right,
              [&](const Row& row) { return per_s(row) > 0 ? format_rate(per_s(row) / 1e9) : ""; });
    rows.text("of peak", Align::right, [&](const Row& row) {
      const auto& work = record.workloads[row.workload].work;
      return per_s(row) > 0 && !work->peaks.empty() && !row.on_device ? percent(per_s(row) / peak(*work), 0)
                                                                      : "";
    });
  };
  columns(
      "GFLOP/s", [](const Roofline& work) { return work.flops; }, peak_flops_per_s);
  columns(
      "GB/s", [](const Roofline& work) { return static_cast<double>(work.bytes); },
      [](const Roofline& work) { return work.peaks.front().model_bytes_per_s; });
}

void add_ratio_columns(RowTable& rows, const std::string& heading, std::optional<Ratio> Row::*ratio) {
  rows.text(heading, Align::right, [&](const Row& row) { return ratio_cell(row.*ratio); });
  rows.cells("interval", Align::left, [&](const Row& row) {
    if (!(row.*ratio) || row.rank == Rank::best) return Cell{};
    return Cell{format_span(*(row.*ratio)), Tone::faint};
  });
}

}  // namespace

Table results_table(const Record& record) {
  const Scenario& scenario = record.method.scenario;
  RowTable rows(record, [](const Row&) { return true; });
  rows.figure("samples/s", &Row::service, &Service::samples_per_s, format_rate);
  rows.figure("holds, calls/s", &Row::service, &Service::held_per_s, format_rate);
  rows.text("p99 there", Align::right, [](const Row& row) {
    return row.has_confirmed_rate() ? format_seconds(row.rate_trials.back().p99_s) : "";
  });
  if (scenario.p99_bound_s) rows.figure("offered", &Row::service, &Service::offered_per_s, format_rate);
  rows.figure("at first", &Row::service, &Service::early_median_s, format_seconds);
  rows.figure("median", &Row::latency, &Latency::median_s, format_seconds);
  if (!scenario.is_concurrent() &&
      std::ranges::any_of(record.workloads, [](const auto& workload) { return workload.batch > 1; }))
    rows.figure("a sample", &Row::latency, &Latency::per_sample_s, format_seconds);
  if (record.is_of_functions()) rows.figure("min", &Row::latency, &Latency::min_s, format_seconds);
  if (std::ranges::any_of(record.results, [&](const Row& row) { return hides_slow_calls(scenario, row); }))
    rows.figure("mean", &Row::latency, &Latency::mean_s, format_seconds);
  rows.text("p90", Align::right, [](const Row& row) {
    return !row.latency ? "" : row.latency->p90_s ? seconds(row.latency->p90_s) : "–";
  });
  if (scenario.goal == Goal::p99 || scenario.is_concurrent() || scenario.frame_s) {
    rows.text("p99", Align::right, [](const Row& row) {
      return !row.latency ? "" : row.latency->p99_s ? seconds(row.latency->p99_s) : "–";
    });
  }
  rows.figure("busy", &Row::service, &Service::busy_share, [](double share) { return percent(share, 0); });
  rows.figure("late", &Row::service, &Service::late_share, [](double share) { return percent(share, 1); });
  rows.figure("hottest", &Row::service, &Service::temperature_c,
              [](double degrees) { return fmt::format("{:.0f} °C", degrees); });
  if (scenario.goal != Goal::throughput)
    rows.text("beside the best", Align::right,
              [&](const Row& row) { return seconds(paired_cost_s(record, row)); });
  add_ratio_columns(rows, "ratio", &Row::versus_best);
  rows.cells("rank", Align::left, [&](const Row& row) { return rank_cell(record, row); });
  rows.cells("agreement", Align::left, agreement_cell);
  rows.text("top answers", Align::left, labels_cell);
  add_work_columns(record, rows);
  if (!record.is_of_functions())
    rows.text("load", Align::right, [](const Row& row) { return seconds(row.setup.load_s); });
  rows.text("memory", Align::right, [](const Row& row) { return bytes(row.peak_bytes); });
  return rows.table;
}

Table stages_table(const Record& record) {
  RowTable rows(record, [](const Row& row) { return !row.stages.empty() && !row.generation; });
  const auto stage = [&](const std::string& name) {
    const auto of_stage = [&](std::string (*text)(const StageTime&)) {
      return [&name, text](const Row& row) {
        return row.stages.contains(name) ? text(row.stages.at(name)) : "";
      };
    };
    rows.text(name, Align::right, of_stage([](const StageTime& time) {
                return is_vague(time) ? "?" : format_seconds(time.seconds);
              }));
    const auto spread = of_stage(
        [](const StageTime& time) { return is_vague(time) ? "" : percent(time.high / time.seconds - 1, 0); });
    rows.cells("±", Align::right, [&](const Row& row) { return Cell{spread(row), Tone::faint}; });
    if (name != "total")
      rows.text("share", Align::right,
                of_stage([](const StageTime& time) { return percent(time.share, 0); }));
  };
  std::ranges::for_each(record.stage_names(), stage);
  stage("total");
  if (std::ranges::none_of(record.workloads, &WorkloadRecord::ranks_total))
    add_ratio_columns(rows, "end to end", &Row::end_to_end);
  return rows.table;
}

Table devices_table(const Record& record) {
  RowTable rows(record, [](const Row& row) { return row.on_device && row.latency; });
  const auto time = [&](const std::string& heading, std::optional<Interval> DeviceUse::*figure) {
    rows.figure(heading, &Row::on_device, figure,
                [](const Interval& own) { return format_seconds(own.value); });
    rows.cells("±", Align::right, [&](const Row& row) {
      const auto& own = *row.on_device.*figure;
      return Cell{own && !Ratio{own->value, own->low, own->high}.is_vague()
                      ? percent(own->high / own->value - 1, 0)
                      : "",
                  Tone::faint};
    });
  };
  const auto rate = [&](const std::string& heading, double (*amount)(const Roofline&)) {
    rows.text(heading, Align::right, [&](const Row& row) {
      const auto& work = record.workloads[row.workload].work;
      const auto& alone = row.on_device->compute_s;
      return work && alone && amount(*work) > 0 ? format_rate(amount(*work) / alone->value / 1e9) : "";
    });
  };
  rows.figure("with transfers", &Row::on_device, &DeviceUse::with_transfers_s, format_seconds);
  time("pinned", &DeviceUse::pinned_s);
  time("compute alone", &DeviceUse::compute_s);
  rate("GFLOP/s alone", [](const Roofline& work) { return work.flops; });
  rate("GB/s alone", [](const Roofline& work) { return static_cast<double>(work.bytes); });
  rows.figure("transfers", &Row::on_device, &DeviceUse::transfer_share,
              [](double share) { return percent(share, 0); });
  rows.figure("cold", &Row::on_device, &DeviceUse::cold_s, format_seconds);
  rows.figure("clock", &Row::on_device, &DeviceUse::clock_mhz,
              [](const Interval& own) { return fmt::format("{:.0f} MHz", own.value); });
  rows.figure("device memory", &Row::on_device, &DeviceUse::memory_bytes, format_bytes);
  return rows.table;
}

Table answers_table(const Record& record) {
  const auto has_figures = [&](const Row& row) {
    return row.accuracy || judged_output(record, row) != nullptr;
  };
  if (std::ranges::none_of(record.results, has_figures)) return {};
  RowTable rows(record, [](const Row& row) { return row.latency.has_value(); });
  rows.figure("median", &Row::latency, &Latency::median_s, format_seconds);
  rows.text("file", Align::right, [](const Row& row) { return bytes(row.setup.artifact_bytes); });
  add_accuracy_columns(record, rows);
  add_task_columns(record, rows);
  return rows.table;
}

Table setup_table(const Record& record) {
  RowTable rows(record, [](const Row& row) { return row.latency.has_value(); });
  rows.text("host", Align::left, &Row::host);
  rows.text("convert", Align::right, [](const Row& row) { return seconds(row.setup.convert_s); });
  rows.cells("", Align::left, [](const Row& row) {
    return Cell{row.setup.cached ? "cached" : "", Tone::faint};
  });
  rows.text("start", Align::right, [](const Row& row) { return seconds(row.setup.start_s); });
  if (record.is_of_functions())
    rows.text("load", Align::right, [](const Row& row) { return seconds(row.setup.load_s); });
  rows.text("first call", Align::right, [](const Row& row) { return seconds(row.setup.first_call_s); });
  if (record.is_of_functions()) {
    rows.text("break-even", Align::left, [](const Row& row) {
      const BreakEven even = row.break_even.value_or(BreakEven{});
      return even.launch_calls > 0 ? count_of(even.launch_calls, "call") + ", against " + even.against : "";
    });
  }
  rows.figure("CPU a call", &Row::latency, &Latency::cpu_s, format_seconds);
  rows.text("file", Align::right, [](const Row& row) { return bytes(row.setup.artifact_bytes); });
  rows.text("package", Align::right, [](const Row& row) { return bytes(row.setup.installed_bytes); });
  return rows.table;
}

}  // namespace bakeoff
