// A bundle's settings.json: how its model is loaded and called, and how close its answers must be.
#pragma once

#include <filesystem>

#include "worker/protocol.hpp"

namespace bakeoff {

struct BundlePort {
  std::string name;
  std::string dtype;
  Shape shape;  ///< Of an output: in the first call.
  bool is_sigmoid = false;
  std::vector<double> fixed;  ///< Of an input that was built into the model: its values.
};

struct BundleSettings {
  std::string model;  ///< Within the bundle.
  std::string backend, host, precision, device;
  int threads = 1;  ///< Of one loaded model.
  int concurrency = 1;
  Settings options;
  std::vector<BundlePort> inputs, outputs;  ///< Outputs have no names if the source gives none.
  std::size_t calls = 0;                    ///< In the folder "reference".
  double tolerance = 0;
  std::optional<double> abs_tolerance;
};

/// `side` is "input" or "output".
std::filesystem::path reference_file(std::size_t call, std::string_view side, std::size_t index);

std::string settings_json(const BundleSettings& settings);
/// Throws InputError.
BundleSettings parse_bundle_settings(std::string_view text);

/// `header` is ship/settings.hpp, whose values are replaced.
std::string settings_header(const std::string& header, const BundleSettings& settings);

}  // namespace bakeoff
