#include "engine/settings.hpp"

namespace bakeoff {

std::vector<std::filesystem::path> input_files(const RunSettings& settings) {
  const InputFlags& flags = settings.inputs;
  std::vector<std::filesystem::path> files(settings.sources.begin(), settings.sources.end());
  for (const auto& file :
       {flags.data, flags.labels, flags.tokenizer, flags.class_names, settings.calibration}) {
    if (file) files.push_back(*file);
  }
  files.insert(files.end(), settings.pipelines.begin(), settings.pipelines.end());
  for (const auto& input : flags.inputs) files.emplace_back(input.substr(input.rfind('=') + 1));
  return files;
}

}  // namespace bakeoff
