#include "results/report/sheets.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "results/decide/scores.hpp"

namespace bakeoff {
namespace {

/// One line's cells under their headings. Every line of a sheet has the same headings.
class SheetLine {
 public:
  void text(const std::string& heading, const std::string& value) { add(heading, csv_cell(value)); }

  template <typename Number>
  void number(const std::string& heading, std::optional<Number> value) {
    const bool is_known = value && std::isfinite(static_cast<double>(*value));
    add(heading, is_known ? fmt::format("{}", *value) : "");
  }

  /// Of a part that the row may lack.
  template <typename Part, typename Number>
  void number(const std::string& heading, const std::optional<Part>& part, Number Part::*member) {
    number(heading, part ? std::optional<double>(*part.*member) : std::nullopt);
  }

  std::vector<std::string> headings, cells;

 private:
  void add(const std::string& heading, std::string cell) {
    headings.push_back(heading);
    cells.push_back(std::move(cell));
  }
};

using DescribeLine = SheetLine (*)(const Record&, const Row&);

std::string sheet_of(std::span<const Record> records, DescribeLine describe, std::string_view separator) {
  std::string text = join(describe({.workloads = {{}}}, {}).headings, separator) + "\r\n";
  for (const Record& record : records) {
    for (const Row& row : record.results) text += join(describe(record, row).cells, separator) + "\r\n";
  }
  return text;
}

std::string shapes_of(const Row& row) {
  const auto shapes = mapped(row.shapes, [&](const auto& each) {
    return row.shapes.size() > 1 ? each.first + "=" + format_shape(each.second) : format_shape(each.second);
  });
  return join(shapes, " ");
}

SheetLine own_line(const Record& record, const Row& row) {
  SheetLine line;
  line.text("model", record.title());
  line.text("on", record.on);
  line.text("cpu", record.machine.cpu);
  line.text("name", row.name);
  line.text("source", row.source);
  line.text("backend", row.backend);
  line.text("host", row.host);
  line.text("precision", row.precision);
  line.text("device", row.device_label());
  line.number("threads", std::optional(row.threads));
  line.number("concurrency", std::optional(row.concurrency));
  line.number("batch", std::optional(row.batch));
  line.text("dimensions", [&] {
    std::vector<std::string> parts;
    for (const auto& [name, size] : record.workloads[row.workload].dimensions)
      parts.push_back(fmt::format("{}={}", name, size));
    if (row.rate) parts.push_back(fmt::format("rate={:g}", *row.rate));
    return join(parts, " ");
  }());
  line.text("shapes", shapes_of(row));
  line.text("status", std::string(name_of(row.status)));
  line.text("rank", std::string(row.rank ? name_of(*row.rank) : ""));
  line.number("median_s", row.latency, &Latency::median_s);
  line.number("per_sample_s", row.latency, &Latency::per_sample_s);
  line.number("min_s", row.latency, &Latency::min_s);
  line.number("mean_s", row.latency, &Latency::mean_s);
  line.number("p90_s", row.latency, &Latency::p90_s);
  line.number("p99_s", row.latency, &Latency::p99_s);
  line.number("samples_per_s", row.service, &Service::samples_per_s);
  line.number("held_per_s", row.service, &Service::held_per_s);
  line.number("versus_best", row.versus_best, &Ratio::value);
  line.number("versus_best_low", row.versus_best, &Ratio::low);
  line.number("versus_best_high", row.versus_best, &Ratio::high);
  line.text("agreement", std::string(row.agreement ? name_of(row.agreement->verdict) : ""));
  line.number("max_abs", row.agreement, &Agreement::max_abs);
  line.number("top1", row.accuracy, &Accuracy::top1);
  line.number("loss", row.accuracy, &Accuracy::loss);
  line.text("metric", row.accuracy ? row.accuracy->metric : "");
  line.number("accuracy", row.accuracy, &Accuracy::value);
  line.number("kl", row.agreement, &Agreement::kl);
  for (const std::string stage : {"read", "decode", "preprocess", "inference", "postprocess", "total"})
    line.number(stage + "_s",
                row.stages.contains(stage) ? std::optional(row.stages.at(stage).seconds) : std::nullopt);
  line.number("compute_alone_s", row.on_device ? row.on_device->compute_s : std::nullopt, &Interval::value);
  line.number("convert_s", row.setup.convert_s);
  line.number("load_s", row.setup.load_s);
  line.number("first_call_s", row.setup.first_call_s);
  line.number("peak_bytes", row.peak_bytes);
  line.number("artifact_bytes", row.setup.artifact_bytes);
  line.text("reason", row.reason);
  line.text("ship", record.ships(row) ? "yes" : "");
  const auto median_s =
      record.method.scenario.goal == Goal::median ? goal_interval_s(record, row) : std::nullopt;
  line.number("median_low_s", median_s, &Interval::low);
  line.number("median_high_s", median_s, &Interval::high);
  const auto generation = row.latency ? row.generation : std::nullopt;
  line.number("first_token_s", generation, &TextGeneration::first_token_s);
  line.number("tokens_per_s", generation, &TextGeneration::tokens_per_s);
  line.number("bits_per_weight", generation, &TextGeneration::bits_per_weight);
  return line;
}

/// A row whose answers are wrong has failed, and shows no time.
SheetLine dl_benchmark_line(const Record& record, const Row& row) {
  const auto label = [&](const std::string& key, const std::string& otherwise) {
    return record.labels.contains(key) ? record.labels.at(key) : otherwise;
  };
  const auto upper = [](std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return text;
  };
  const Machine& machine = record.machine;
  const bool is_ok = row.status == Status::ok && row.latency;
  SheetLine line;
  line.text("Status", is_ok ? "Success" : "Failed");
  line.text("Task type", label("task", "N/A"));
  line.text("Topology name", label("model", record.name.empty() ? row.source : record.name));
  line.text("Dataset", label("dataset", record.workloads[row.workload].inputs));
  line.text("Framework",
            label("source_framework", record.sources.empty() ? "N/A" : record.sources.front().format));
  line.text("Inference Framework", label("framework", with_options(row.maker(), row.options)));
  line.text("Input blob sizes", row.shapes.empty() ? "Undefined" : shapes_of(row));
  line.text("Precision", label("precision", upper(row.precision)));
  line.number("Batch size", std::optional(row.batch));
  line.text("Mode", record.method.scenario.is_concurrent() ? "Async" : "Sync");
  line.text("Parameters",
            fmt::format("Device: {}, Iteration count: {}, Thread count: {}", upper(row.device_label()),
                        row.latency.value_or(Latency{}).calls, row.threads));
  line.text("Infrastructure", fmt::format("CPU: {}, CPU family: {}, GPU: {}, RAM size: {} kB, OS family: "
                                          "Linux, OS version: {}, Python version: N/A",
                                          machine.cpu, machine.architecture,
                                          row.on_device ? row.on_device->hardware : "Undefined",
                                          machine.memory_bytes.value_or(0) / 1024, machine.kernel));
  const auto latency = is_ok ? row.latency : std::nullopt;
  const auto rate = [&](double Latency::*time) {
    return latency ? std::optional(static_cast<double>(row.batch) / (*latency.*time)) : std::nullopt;
  };
  line.number("Average time of single pass (s)", latency, &Latency::mean_s);
  line.number("Latency", latency, &Latency::median_s);
  line.number("FPS", is_ok && row.service && row.service->samples_per_s ? row.service->samples_per_s
                                                                        : rate(&Latency::mean_s));
  line.number("BATCH FPS", rate(&Latency::median_s));
  for (const char* heading : {"Latency per token", "Median tokens num", "Average audio length",
                              "Audio sampling rate (Hz)", "Latency per second"})
    line.text(heading, "N/A");
  line.text("Error type", is_ok                           ? "NO_ERROR"
                          : row.status == Status::timeout ? "PROCESS_TIMEOUT"
                                                          : "INFERENCE_FAILURE");
  return line;
}

}  // namespace

std::string csv_cell(const std::string& text) {
  const std::string clean = printable(text);
  const std::string_view start = trim(clean).substr(0, 1);
  std::string cell = start.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : clean) cell.append(letter == '"' ? 2 : 1, letter);
  return clean.empty() ? "" : cell + '"';
}

std::string render_csv(std::span<const Record> records) { return sheet_of(records, own_line, ","); }

std::string render_dl_benchmark_csv(std::span<const Record> records) {
  return sheet_of(records, dl_benchmark_line, ";");
}

bool is_csv_report(std::string_view text) {
  return text.starts_with("model,on,cpu,name,source,backend,host,precision,");
}

/// dl-benchmark's own tables have the same headings, and a version of Python.
bool is_dl_benchmark_report(std::string_view text) {
  return text.starts_with(render_dl_benchmark_csv({})) && text.find("Python version: N/A") != text.npos;
}

}  // namespace bakeoff
