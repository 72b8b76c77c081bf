// Loads the model, checks its answers against the stored ones, and times it. Usage: run [BUNDLE]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <future>
#include <iterator>

#include "model.hpp"

namespace {

Buffers stored(const std::string& folder, int call, const std::string& side, size_t count) {
  const std::string stem = folder + "/reference/" + std::to_string(call) + "/" + side + "_";
  Buffers buffers;
  for (size_t index = 0; index < count; ++index) {
    const std::string path = stem + std::to_string(index) + ".npy";
    std::ifstream file(path, std::ios::binary);
    file.seekg(8);  // The length of the header comes next.
    const int low = file.get(), high = file.get();
    if (!file.seekg(low + 256 * high, std::ios::cur)) throw std::runtime_error("cannot read " + path);
    buffers.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return buffers;
}

template <typename Float>
bool is_close(const std::vector<char>& actual, const std::vector<char>& expected) {
  const auto* got = reinterpret_cast<const Float*>(actual.data());
  const auto* wanted = reinterpret_cast<const Float*>(expected.data());
  const size_t count = expected.size() / sizeof(Float);
  const auto* end = wanted + count;
  double scale = 0;
  for (const auto* value = wanted; value != end; ++value)
    scale = std::max<double>(scale, std::isfinite(*value) ? std::abs(*value) : 0);
  return actual.size() == expected.size() && std::equal(wanted, end, got, [&](double left, double right) {
           return left == right || (std::isnan(left) && std::isnan(right)) ||
                  std::abs(left - right) <= settings::tolerance * scale + settings::abs_tolerance;
         });
}

bool agrees(const std::string& dtype, const std::vector<char>& actual, const std::vector<char>& expected) {
  if (dtype == "float32") return is_close<float>(actual, expected);
  return dtype == "float64" ? is_close<double>(actual, expected) : actual == expected;
}

double calls_per_s(Model model, Buffers inputs) {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  double calls = 0;
  for (; seconds() < 0.3; ++calls) model(inputs);
  return calls / seconds();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : ".";
  Model model(folder + "/" + settings::model);
  if (settings::calls < 1)
    throw std::runtime_error("settings.hpp lists no stored call, so there are no answers to check");
  for (int call = 0; call < settings::calls; ++call) {
    Buffers inputs = stored(folder, call, "input", settings::inputs.size());
    const Buffers actual = model(inputs), expected = stored(folder, call, "output", settings::outputs.size());
    for (size_t index = 0; index < expected.size(); ++index) {
      if (!agrees(settings::outputs[index].dtype, actual.at(index), expected[index]))
        throw std::runtime_error("output " + std::to_string(index) + " differs from the stored one");
    }
  }
  std::vector<Model> models;
  while (models.size() < settings::concurrency) models.push_back(model.another());
  std::vector<std::future<double>> callers;
  callers.reserve(models.size());
  for (Model& own : models)
    callers.push_back(std::async(std::launch::async, calls_per_s, std::move(own),
                                 stored(folder, 0, "input", settings::inputs.size())));
  double rate = 0;
  for (auto& caller : callers) rate += caller.get();
  std::printf("The answers agree. About %.1f calls a second, %d at once.\n", rate, settings::concurrency);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
