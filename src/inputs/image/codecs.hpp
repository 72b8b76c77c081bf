// Each format has one decoder here, behind decode_picture().
#pragma once

#include <csetjmp>

#include "base/core/error.hpp"
#include "inputs/image/decode.hpp"

namespace bakeoff {

void decode_jpeg(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap);
void decode_png(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap);
void decode_webp(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap);
void decode_bmp(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap);

/// An unsigned number of up to four bytes. Those past the end count as 0.
std::uint32_t number_at(std::string_view bytes, std::uint64_t at, unsigned size, bool big_endian = false);

/// Runs `action`, which a C library may leave by longjmp, and so must own nothing. False if it was left so.
/// An exception could not do: on 32-bit ARM, C code has no unwind tables.
template <typename Action>
bool completes(std::jmp_buf& escape, const Action& action) {
  if (setjmp(escape) != 0) return false;
  action();
  return true;
}

}  // namespace bakeoff
