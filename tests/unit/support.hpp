// What the unit tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "base/core/error.hpp"
#include "base/core/random.hpp"
#include "base/core/tensor.hpp"

namespace bakeoff {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline Tensor floats(Shape shape, const std::vector<double>& values) {
  return Tensor::of(DType::float32, std::move(shape), values);
}

inline std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = tensor.at(i);
  return values;
}

/// The message of the InputError that `action` throws; empty if it throws none.
template <typename Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

/// Feeds `parse` seeded corruptions of a valid file. Any exception but InputError fails the test, and so does
/// a bad read under the sanitizers.
template <typename Parse>
void expect_parsed_or_refused(const std::string& valid, Parse parse) {
  Random random(1);
  int refused = 0;
  constexpr int trials = 1500;
  for (int trial = 0; trial < trials; ++trial) {
    std::string bytes = valid;
    for (std::size_t edits = 1 + random.below(3); edits > 0; --edits)
      bytes[random.below(bytes.size())] = static_cast<char>(random.below(256));
    if (trial % 4 == 0) bytes.resize(random.below(bytes.size()));
    if (!refusal([&] { parse(bytes); }).empty()) ++refused;
  }
  EXPECT_GT(refused, 0);
  EXPECT_EQ(refusal([&] { parse(valid); }), "");
}

class TempFolder {
 public:
  TempFolder() {
    std::string name = testing::TempDir() + "bakeoff-XXXXXX";
    path = mkdtemp(name.data());
  }
  ~TempFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << text;
    return path / name;
  }

  std::filesystem::path path;
};

}  // namespace bakeoff
