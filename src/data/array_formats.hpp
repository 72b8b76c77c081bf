// NumPy's .npy and MNIST's IDX: a header, then the elements. Only the header is read at first.
#pragma once

#include <ostream>

#include "core/error.hpp"
#include "data/array.hpp"
#include "data/bytes.hpp"

namespace bakeoff {

inline constexpr std::size_t max_npy_header_bytes = 1 << 16;

/// The file holds pickled objects. Loading them runs code.
class PickleError : public InputError {
 public:
  using InputError::InputError;
};

/// Takes either byte order and either memory order, and fixed-width strings. Never unpickles.
Array open_npy(const std::shared_ptr<Bytes>& bytes);

/// For the types that NumPy has. Strings are written as UTF-8 bytes of one width.
void write_npy(std::ostream& out, const Tensor& tensor);

/// `start` is a file's first bytes.
bool looks_like_idx(std::string_view start);
Array open_idx(const std::shared_ptr<Bytes>& bytes);

}  // namespace bakeoff
