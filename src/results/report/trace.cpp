#include "results/report/trace.hpp"

#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "results/decide/names.hpp"

namespace bakeoff {

std::string render_trace(std::span<const Record> records) {
  std::vector<std::string> events;
  const auto name = [&](const char* what, std::size_t process, std::size_t track, const std::string& text) {
    events.push_back(fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                                 process, track, dump(text)));
  };
  std::size_t process = 0, track = records.size();
  for (const Record& record : records) {
    const Names names(record);
    name("process_name", ++process, 0, record.title() + (record.on.empty() ? "" : " on " + record.on));
    for (const Row& row : record.results) {
      if (row.slices.empty()) continue;
      name("thread_name", process, ++track, names.in_full(row));
      const std::string counter = dump(names.in_full(row));
      for (const Slice& slice : row.slices) {
        const double start_us = slice.start_s * 1e6, median_us = slice.median_s() * 1e6;
        events.push_back(fmt::format(
            R"({{"ph":"X","name":"generation {}","pid":{},"tid":{},"ts":{:.1f},"dur":{:.1f},"args":{{"round":{},"calls":{},"median_us":{:g},"cpu":{}}}}})",
            slice.generation, process, track, start_us, slice.wall_s * 1e6, slice.round,
            slice.samples_ns.size() * slice.group, median_us, slice.cpu));
        events.push_back(fmt::format(R"({{"ph":"C","name":{},"pid":{},"ts":{:.1f},"args":{{"µs":{:g}}}}})",
                                     counter, process, start_us, median_us));
      }
    }
  }
  return "{\"traceEvents\":[\n" + join(events, ",\n") + "\n]}\n";
}

bool is_trace(std::string_view text) {
  return text.starts_with("{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"tid\":0,");
}

}  // namespace bakeoff
