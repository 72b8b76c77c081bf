#include "commands/suite/dl_benchmark.hpp"

#include <algorithm>
#include <pugixml.hpp>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "inputs/workload/photo_files.hpp"

namespace bakeoff {
namespace {

/// "[1, 2]" and "1 2" both give "1,2". Empty if it is not one list of numbers.
std::string numbers_in(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; }, ',');
  auto parts = split(text, ',');
  std::erase(parts, "");
  return std::ranges::all_of(parts, [](const auto& part) { return parse_number(part).has_value(); })
             ? join(parts, ",")
             : "";
}

/// A tag that takes effect is taken out. Those that are left are reported.
class Test {
 public:
  Test(const pugi::xml_node& node, const fs::path& folder) : folder_(folder) {
    for (const auto& section : node.children()) {
      add(section.name(), section);
      for (const auto& tag : section.children())
        add((std::string_view(section.name()) == "Dataset" ? "Dataset/" : "") + std::string(tag.name()), tag);
    }
  }

  SuiteRun read(const std::vector<Manifest>& manifests) {
    for (const auto& [label, tag] : {std::pair{"task", "Task"},
                                     {"model", "Name"},
                                     {"precision", "Precision"},
                                     {"dataset", "Dataset/Name"},
                                     {"source_framework", "SourceFramework"},
                                     {"framework", "InferenceFramework"}}) {
      if (tags_.contains(tag)) run_.labels[label] = take(tag);
    }
    const std::string framework = label("framework");
    run_.name = std::string(trim(label("model") + " " + framework));
    const auto manifest = std::ranges::find_if(
        manifests, [&](const Manifest& each) { return each.dl_benchmark.contains(framework); });
    if (tags_.contains("ModelPath")) typed_["source"] = {located(take("ModelPath"))};
    if (manifest == manifests.end()) {
      run_.refusal = fmt::format("bakeoff has no backend for the framework \"{}\"", framework);
    } else if (!typed_.contains("source")) {
      run_.refusal = "it has no ModelPath";
    } else {
      const std::string& options = manifest->dl_benchmark.at(framework);
      flag("backend", manifest->name + (options.empty() ? "" : ":" + options));
      read_load(*manifest);
      read_inputs();
    }
    const auto left = mapped(tags_, [&](const auto& each) {
      return fmt::format("{} ({})", each.first, one_line(each.second, 80));
    });
    if (!left.empty() && run_.refusal.empty())
      run_.notes.push_back(fmt::format("Not honoured: {}.", list_in_words(left)));
    return run_;
  }

 private:
  void add(const std::string& name, const pugi::xml_node& tag) {
    const std::string value(trim(tag.child_value()));
    if (tag.type() != pugi::node_element || value.empty() || value == "None") return;
    if (!tags_.emplace(name, value).second) run_.refusal = fmt::format("it has the tag {} twice", name);
  }

  std::string peek(const std::string& tag) const { return tags_.contains(tag) ? tags_.at(tag) : ""; }
  std::string take(const std::string& tag) { return tags_.contains(tag) ? tags_.extract(tag).mapped() : ""; }
  std::string label(const std::string& key) const {
    return run_.labels.contains(key) ? run_.labels.at(key) : "";
  }

  void flag(const std::string& name, const std::string& value) {
    if (!value.empty()) typed_[name].push_back(value);
  }

  std::string located(const fs::path& path) const {
    std::error_code ignored;
    return fs::exists(folder_ / path, ignored) ? folder_ / path : path;
  }

  void read_load(const Manifest& manifest) {
    // Weights are found beside the model, by its name.
    if (fs::path(located(peek("WeightsPath"))).replace_extension() ==
        fs::path(typed_["source"].front()).replace_extension())
      take("WeightsPath");
    if (const auto precision = lower_case(label("precision"));
        !precision.empty() && precision != "fp32" && precision != "default")
      run_.notes.push_back(fmt::format("Precision ({}) is taken to describe the file, which runs as it is.",
                                       label("precision")));
    flag("batch", take("BatchSize"));
    std::string device = lower_case(take("Device"));
    if (device == "nvidia_gpu" || (device == "gpu" && !contains(manifest.devices, device))) device = "cuda";
    flag("device", device);
    for (const char* tag : {"ThreadCount", "IntraOpThreads", "IntraOpParallelismThreads"}) {
      if (!tags_.contains(tag)) continue;
      flag("threads", take(tag));
      break;
    }
    if (peek("TestTimeLimit") == "0") take("TestTimeLimit");
    const std::string mode = lower_case(peek("Mode"));
    if (mode == "sync" || mode == "async") take("Mode");
    if (mode != "async") return;
    flag("scenario", "throughput");
    flag("concurrency", take("AsyncRequestCount"));
  }

  void read_inputs() {
    if (const std::string shape = numbers_in(peek("InputShape"));
        !shape.empty() && tags_.contains("InputName")) {
      auto sizes = split(shape, ',');
      if (typed_.contains("batch")) sizes.front() = typed_["batch"].front();
      flag("shape", take("InputName") + "=" + join(sizes, "x"));
      take("InputShape");
    }
    const fs::path data = located(peek("Dataset/Path"));
    if (std::error_code ignored; !tags_.contains("Dataset/Path") || !fs::exists(data, ignored)) return;
    take("Dataset/Path");
    flag("data", data);
    if (holds_photos(data)) read_preprocessing();
  }

  /// It reads photos with OpenCV, and stretches them.
  void read_preprocessing() {
    const bool is_swapped = numbers_in(peek("ChannelSwap")) == "2,1,0";
    if (is_swapped || numbers_in(peek("ChannelSwap")) == "0,1,2") take("ChannelSwap");
    typed_.insert({{"fit", {"stretch"}},
                   {"filter", {"aliased"}},
                   {"scale", {"1"}},
                   {"colour", {is_swapped ? "rgb" : "bgr"}}});
    const auto per_channel = [&](const std::string& name, const std::string& tag,
                                 const std::string& otherwise) {
      flag(name, numbers_in(peek(tag)).empty() ? otherwise : numbers_in(take(tag)));
    };
    per_channel("mean", "Mean", "0");
    per_channel("std", "InputScale", "1");
    if (const auto layout = lower_case(peek("Layout"));
        layout.find_first_not_of("[]nchw") == std::string::npos && !layout.empty())
      flag("layout", lower_case(take("Layout")).find("nhwc") == std::string::npos ? "nchw" : "nhwc");
  }

  const fs::path& folder_;
  std::map<std::string, std::string> tags_;
  SuiteRun run_;
  TypedSettings& typed_ = run_.settings.typed;
};

}  // namespace

std::vector<SuiteRun> parse_dl_benchmark(std::string_view xml, const fs::path& folder,
                                         const std::vector<Manifest>& manifests) {
  pugi::xml_document document;
  if (const auto result = document.load_buffer(xml.data(), xml.size()); !result) {
    const auto before = xml.substr(0, static_cast<std::size_t>(result.offset));
    throw InputError("line {}: {}", std::ranges::count(before, '\n') + 1, lower_case(result.description()));
  }
  std::vector<SuiteRun> runs;
  for (const auto& node : document.child("Tests").children()) {
    if (node.type() != pugi::node_element) continue;
    if (std::string_view(node.name()) != "Test")
      throw InputError("<Tests> holds a <{}>, which is not a <Test>", node.name());
    runs.push_back(Test(node, folder).read(manifests));
  }
  if (runs.empty()) throw InputError("it has no <Test> within <Tests>");
  return runs;
}

}  // namespace bakeoff
