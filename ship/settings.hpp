// The values of settings.json, and the checks that a Model makes by them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

namespace settings {

struct Port {
  std::string name;
  std::string dtype;  // As NumPy names it.
  int32_t code = 0;   // As include/bakeoff/adapter.h numbers it.
  std::vector<int64_t> shape;
  std::vector<std::string> axes;  // An input takes other sizes on the axes that have a name here.

  size_t bytes() const { return bytes(shape); }
  size_t bytes(const std::vector<int64_t>& sizes) const {
    const size_t digits = dtype.find_first_of("123456789");
    size_t count = digits == std::string::npos ? 1 : std::stoul(dtype.substr(digits)) / 8;
    for (const int64_t size : sizes) count *= static_cast<size_t>(size);
    return count;
  }
};

struct Held {
  std::string bytes;             // At first these fill it, repeated if they are fewer.
  std::optional<size_t> output;  // A state then takes this output of each call.
};

inline const std::string model = "";      // NOLINT(readability-redundant-string-init)
inline const std::string precision = "";  // NOLINT(readability-redundant-string-init)
inline constexpr int threads = 1;
inline constexpr int concurrency = 1;
inline const std::map<std::string, std::string> options = {};
inline const std::map<std::string, std::string> environment = {};
// The adapter loads this library, unless the build has found its path.
inline const std::string runtime = "";  // NOLINT(readability-redundant-string-init)
// Calls at once share one loaded model.
inline constexpr bool shares = false;
// The model is loaded for the tuned shapes.
inline constexpr bool has_fixed_load = false;
// It can be loaded for any size of the axes that have names. Otherwise another batch is padded and split.
inline constexpr bool is_open = false;
inline const std::vector<Port> inputs = {};
inline const std::vector<Port> outputs = {};
// The bytes of the inputs that were built into the model, by their place.
inline const std::map<size_t, std::string> fixed_inputs = {};
// A Stream holds these inputs, by their place.
inline const std::map<size_t, Held> held_inputs = {};
// Its 8-bit arithmetic would overflow on an x86 CPU without VNNI.
inline constexpr bool needs_vnni = false;
inline constexpr int calls = 0;
inline constexpr double tolerance = 0;
inline constexpr double abs_tolerance = 0;

}  // namespace settings

// The elements of each input or output, dense and row-major.
using Buffers = std::vector<std::vector<char>>;

// An input or an output at any size.
struct Tensor {
  std::vector<int64_t> shape;
  std::vector<char> data;
};

inline std::string accepted_inputs() {
  std::string text = "the model takes " + std::to_string(settings::inputs.size()) + " buffer(s):";
  for (const auto& port : settings::inputs) {
    std::string sizes;
    for (size_t axis = 0; axis < port.shape.size(); ++axis)
      sizes += (axis == 0 ? "" : ", ") + (port.axes[axis].empty() ? "" : port.axes[axis] + " = ") +
               std::to_string(port.shape[axis]);
    text += " \"" + port.name + "\" as " + port.dtype + " [" + sizes + "], " + std::to_string(port.bytes()) +
            " bytes;";
  }
  return text;
}

// Throws std::invalid_argument unless the input has that many bytes, and any values that are fixed.
inline void require_input(size_t place, const std::vector<char>& data, size_t bytes) {
  const std::string& name = settings::inputs[place].name;
  if (data.size() != bytes)
    throw std::invalid_argument(accepted_inputs() + " \"" + name + "\" was given " +
                                std::to_string(data.size()) + " bytes");
  if (const auto fixed = settings::fixed_inputs.find(place);
      fixed != settings::fixed_inputs.end() && std::string(data.begin(), data.end()) != fixed->second)
    throw std::invalid_argument("input " + name + " is fixed at the value in settings.json");
}

inline void require_input_count(size_t count) {
  if (count != settings::inputs.size())
    throw std::invalid_argument(accepted_inputs() + " it was given " + std::to_string(count));
}

// Throws std::invalid_argument unless the buffers have the count, the tuned sizes and any values that are
// fixed.
inline void require_fixed_inputs(const Buffers& inputs) {
  require_input_count(inputs.size());
  for (size_t place = 0; place < inputs.size(); ++place)
    require_input(place, inputs[place], settings::inputs[place].bytes());
}

// The same where each axis that has a name may have another size, which its namesakes share.
inline void require_accepted_inputs(const std::vector<Tensor>& inputs) {
  require_input_count(inputs.size());
  std::map<std::string, int64_t> sizes;
  for (size_t place = 0; place < inputs.size(); ++place) {
    const settings::Port& port = settings::inputs[place];
    const auto& shape = inputs[place].shape;
    bool fits = shape.size() == port.shape.size();
    for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
      fits =
          port.axes[axis].empty()
              ? shape[axis] == port.shape[axis]
              : shape[axis] > 0 && shape[axis] == sizes.emplace(port.axes[axis], shape[axis]).first->second;
    }
    if (!fits)
      throw std::invalid_argument(accepted_inputs() + " \"" + port.name + "\" was given another shape");
    require_input(place, inputs[place].data, port.bytes(shape));
  }
}

inline bool lacks_vnni() {
#if defined(__x86_64__) || defined(__i386__)
  // Leaf 7 has AVX512_VNNI and AMX_INT8, and its subleaf 1 has AVX_VNNI.
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return true;
  if (((c >> 11) & 1) != 0 || ((d >> 25) & 1) != 0) return false;
  return a == 0 || __get_cpuid_count(7, 1, &a, &b, &c, &d) == 0 || ((a >> 4) & 1) == 0;
#else
  return false;
#endif
}
