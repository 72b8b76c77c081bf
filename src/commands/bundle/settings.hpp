// A bundle's settings.json says how its model is loaded and called, and how close its answers must be.
#pragma once

#include <filesystem>

#include "base/core/machine.hpp"
#include "pipeline/evaluate/deployment.hpp"

namespace bakeoff {

struct BundlePort {
  std::string name;
  std::string dtype;
  Shape shape;  ///< An output's shape is that of the first call.
  bool is_sigmoid = false;
  std::vector<double> fixed;      ///< An input that was built into the model has these values.
  std::vector<std::string> axes;  ///< An input takes other sizes on the axes that have a name here.
};

struct BundleSettings {
  std::string model;  ///< The path is within the bundle.
  std::string backend, host, precision, device;
  int threads = 1;  ///< One loaded model has this many.
  int concurrency = 1;
  StringMap options;
  std::vector<BundlePort> inputs, outputs;  ///< Outputs have no names if the source gives none.
  std::size_t calls = 0;                    ///< The folder "reference" holds this many.
  double tolerance = 0;
  std::optional<double> abs_tolerance;
  bool needs_vnni = false;     ///< Its 8-bit arithmetic would overflow on an x86 CPU without.
  bool writes_inputs = false;  ///< A call may change the arrays that it is given, as the source does.
  bool shares = false;         ///< Calls at once share one loaded model.
  /// The model is loaded for each of these lists of shapes. If it is open, one more load takes all other
  /// sizes. Otherwise another batch size is served by padding and splitting.
  std::vector<std::vector<Shape>> buckets;
  bool is_open = false;
  std::string runtime;    ///< The native adapter's library, as a pattern relative to Python's site folder.
  StringMap environment;  ///< The runtime is to be loaded with these variables.
  std::optional<std::size_t> row;  ///< This row of the record was shipped. Format 1 has the tuning's winner.
  /// The stored calls are made of these in turn. Each is a photo's path within the bundle, a text or a pair.
  std::vector<std::vector<std::string>> samples;
  /// Each call also has its outputs for those texts at their own length, which its side "unpadded" holds.
  bool starts_from_text = false;
  std::optional<std::vector<HeldInput>> held;  ///< Only a stream has these.
};

/// Without VNNI, x86 adds two products of 8 bits in 16.
bool lacks_vnni(const Machine& machine);

/// `side` is "input", "output" or "unpadded".
std::filesystem::path reference_file(std::size_t call, std::string_view side, std::size_t index);

std::string settings_json(const BundleSettings& settings);
/// Throws InputError.
BundleSettings parse_bundle_settings(std::string_view text);

/// `header` is ship/settings.hpp, whose values are replaced.
std::string settings_header(const std::string& header, const BundleSettings& settings);

}  // namespace bakeoff
