// An AnswerStore keeps the outputs of many calls, and puts the large ones into scratch files.
#pragma once

#include <memory>

#include "base/core/tensor.hpp"
#include "base/os/scratch.hpp"

namespace bakeoff {

class AnswerStore {
 public:
  /// Throws Error if a large answer cannot be written.
  void add(Tensors answer, Scratch& scratch);
  /// A large answer is read anew each time, and takes memory for as long as the result is held.
  std::shared_ptr<const Tensors> operator[](std::size_t call) const;

  std::size_t size() const { return calls_.size(); }
  /// Returns the size of all answers, wherever they are.
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct Stored {
    std::shared_ptr<const Tensors> tensors;  ///< They have no data if there is a file.
    std::shared_ptr<const fs::path> file;    ///< The last owner removes it.
    std::vector<std::size_t> sizes;
  };

  std::vector<Stored> calls_;
  std::uint64_t bytes_ = 0;
};

}  // namespace bakeoff
