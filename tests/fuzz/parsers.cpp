// libFuzzer's way into every parser of ours. BAKEOFF_FUZZ names one; `./dev fuzz` runs them all.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/settings.hpp"
#include "commands/settings/file.hpp"
#include "commands/suite/dl_benchmark.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/hub_config.hpp"
#include "inputs/formats/label_table.hpp"
#include "inputs/formats/table.hpp"
#include "inputs/formats/texts.hpp"
#include "inputs/image/decode.hpp"
#include "inputs/image/photo.hpp"
#include "inputs/model/listed_names.hpp"
#include "results/compare/compare.hpp"
#include "results/decide/conclude.hpp"
#include "results/html/page.hpp"
#include "results/report/sheets.hpp"
#include "results/report/terminal.hpp"
#include "results/report/trace.hpp"
#include "results/store/json.hpp"

namespace bakeoff {
namespace {

/// In the current folder, which each parser has to itself.
fs::path saved(std::string_view bytes, const char* name = "input") {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

template <typename Parse>
void parse_or_refuse(Parse parse) {
  try {
    parse();
  } catch (const InputError&) {
    return;
  }
}

void fuzz_onnx(std::string_view bytes) {
  parse_or_refuse([&] { parse_onnx_model(bytes); });
  for (const Container container : {Container::tensor, Container::sequence})
    parse_or_refuse([&] { parse_onnx_value(bytes, {.container = container}); });
}

void fuzz_arrays(std::string_view bytes) {
  for (const Array& array : open_arrays(saved(bytes))) array.whole();
}

void fuzz_table(std::string_view bytes) {
  const std::string text = read_sheet_text(saved(bytes), table_head_bytes).text;
  const std::vector<Dimension> one{{}, {1}}, three{{}, {3}};
  parse_or_refuse([&] { table_inputs(text, {{"x", DType::float32, "", three}}, {0}); });
  parse_or_refuse([&] {
    table_inputs(text, {{"a", DType::string, "", one}, {"b", DType::int64, "", one}}, {0, 1});
  });
  parse_or_refuse([&] { table_labels(text, {2, {"a.jpg", "b.jpg"}}); });
  parse_or_refuse([&] { read_texts(saved(bytes), {.has_labels = true}); });
  listed_names(text);
  read_class_names(saved(bytes));
}

void fuzz_photo(std::string_view bytes) {
  const Preprocessing settings = parse_preprocessing({{"size", "8x8"}, {"max-pixels", "100000"}});
  PhotoStages stages(settings, bytes.size() % 2 == 0 ? Decoding::window : Decoding::reduced);
  stages.decode(bytes);
  std::vector<float> sample(std::size_t{3} * 8 * 8);
  stages.preprocess(std::as_writable_bytes(std::span(sample)));
}

void fuzz_record(std::string_view bytes) {
  Record record = parse_record(bytes);
  const std::span<const Record> one(&record, 1);
  render_terminal(record, {});
  render_page({}, one);
  render_csv(one);
  render_dl_benchmark_csv(one);
  render_trace(one);
  compare_runs({{"old", one}, {"new", one}}, {.gate = {.slowdown = 0.05, .latency_s = 1}});
  conclude(record);
  render_terminal(record, {});
}

void fuzz_settings(std::string_view bytes) {
  const fs::path file = saved(bytes);
  parse_or_refuse([&] { read_suite_file(file); });
  parse_settings(commands::run, read_settings_file(file, commands::run));
}

void fuzz_manifest(std::string_view bytes) { parse_manifest(bytes, "mine"); }

void fuzz_xml(std::string_view bytes) {
  parse_dl_benchmark(bytes, "", {{.name = "mine", .dl_benchmark = {{"Mine", ""}}}});
}

void fuzz_configs(std::string_view bytes) {
  parse_or_refuse([&] { parse_bundle_settings(bytes); });
  saved(bytes, "config.json");
  parse_or_refuse([] { read_hub_classes("."); });
  fs::remove("preprocessor_config.json");
  parse_or_refuse([] { read_hub_config("."); });
  saved(bytes, "preprocessor_config.json");
  read_hub_config(".");
}

}  // namespace
}  // namespace bakeoff

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace bakeoff;
  static const auto parse =
      std::map<std::string, void (*)(std::string_view)>{
          {"onnx", fuzz_onnx},   {"arrays", fuzz_arrays},     {"table", fuzz_table},
          {"photo", fuzz_photo}, {"record", fuzz_record},     {"settings", fuzz_settings},
          {"xml", fuzz_xml},     {"manifest", fuzz_manifest}, {"configs", fuzz_configs},
      }
          .at(environment_variable("BAKEOFF_FUZZ").value_or(""));
  parse_or_refuse([&] { parse({data, size}); });
  return 0;
}
