#include "pipeline/judge/answer_store.hpp"

#include <fstream>

#include <numeric>
#include "base/core/error.hpp"
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

/// An answer stays in memory if it is no larger than the first figure, until they all take the second.
constexpr std::uint64_t most_held_answer_bytes = 4 << 20, most_held_bytes = 32 << 20;

void remove_answer_file(const fs::path* file) {
  const std::unique_ptr<const fs::path> owner(file);
  std::error_code ignored;
  fs::remove(*file, ignored);
}

}  // namespace

void AnswerStore::add(Tensors answer, Scratch& scratch) {
  Stored stored{.sizes = mapped(answer, [](const Tensor& output) { return output.data.size(); })};
  const std::uint64_t own = std::reduce(stored.sizes.begin(), stored.sizes.end(), std::uint64_t{0});
  bytes_ += own;
  if (own > most_held_answer_bytes || bytes_ > most_held_bytes) {
    stored.file = {std::make_unique<fs::path>(scratch.fresh(".answer")).release(), remove_answer_file};
    std::ofstream file(*stored.file, std::ios::binary);
    for (Tensor& output : answer) {
      const auto data = std::exchange(output.data, {});
      file.write(reinterpret_cast<const char*>(data.data()), std::ssize(data));
    }
    if (!file.flush())
      throw Error("cannot write a call's outputs to {}; make room, or set BAKEOFF_CACHE to another folder",
                  scratch.path().string());
  }
  stored.tensors = std::make_shared<const Tensors>(std::move(answer));
  calls_.push_back(std::move(stored));
}

std::shared_ptr<const Tensors> AnswerStore::operator[](std::size_t call) const {
  const Stored& stored = calls_.at(call);
  if (!stored.file) return stored.tensors;
  Tensors answer = *stored.tensors;
  std::ifstream file(*stored.file, std::ios::binary);
  for (std::size_t output = 0; output < answer.size(); ++output) {
    auto& data = answer[output].data;
    data.resize(stored.sizes[output]);
    file.read(reinterpret_cast<char*>(data.data()), std::ssize(data));
  }
  if (!file) throw Error("cannot read {} again", stored.file->string());
  return std::make_shared<const Tensors>(std::move(answer));
}

}  // namespace bakeoff
