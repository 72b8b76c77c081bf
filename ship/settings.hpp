// The values of settings.json.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace settings {

struct Port {
  std::string name;
  std::string dtype;  // As NumPy names it.
  std::vector<int64_t> shape;
};

inline const std::string model = "";      // NOLINT(readability-redundant-string-init)
inline const std::string precision = "";  // NOLINT(readability-redundant-string-init)
inline constexpr int threads = 1;
inline constexpr int concurrency = 1;
inline const std::map<std::string, std::string> options = {};
inline const std::vector<Port> inputs = {};
inline const std::vector<Port> outputs = {};
// The bytes of the inputs that were built into the model, by their place.
inline const std::map<size_t, std::string> fixed_inputs = {};
inline constexpr int calls = 0;
inline constexpr double tolerance = 0;
inline constexpr double abs_tolerance = 0;

}  // namespace settings

// The elements of each input or output, dense and row-major.
using Buffers = std::vector<std::vector<char>>;

inline void require_fixed_inputs(const Buffers& inputs) {
  for (const auto& [place, bytes] : settings::fixed_inputs) {
    if (std::string(inputs.at(place).begin(), inputs[place].end()) != bytes)
      throw std::invalid_argument("input " + settings::inputs[place].name +
                                  " is fixed at the value in settings.json");
  }
}
