// NumPy's .npy and MNIST's IDX hold a header and then the elements. Only the header is read at first.
#pragma once

#include <ostream>

#include "base/core/error.hpp"
#include "inputs/formats/array.hpp"
#include "inputs/formats/bytes.hpp"

namespace bakeoff {

inline constexpr std::size_t max_npy_header_bytes = 1 << 16;

/// The file holds pickled objects. Loading them runs code.
class PickleError : public InputError {
 public:
  using InputError::InputError;
};

/// Takes either byte order and either memory order, and fixed-width strings. Never unpickles.
Array open_npy(const std::shared_ptr<Bytes>& bytes);

/// The type must be one that NumPy has. Strings are written as UTF-8 bytes of one width.
void write_npy(std::ostream& out, const Tensor& tensor);
/// Returns whether write_npy() wrote it, and not NumPy.
bool is_own_npy(std::string_view bytes);

/// `start` is a file's first bytes.
bool looks_like_idx(std::string_view start);
Array open_idx(const std::shared_ptr<Bytes>& bytes);

}  // namespace bakeoff
