// Windows and OS/2 bitmaps. The small libraries for them leave out run-length coding.
#include <algorithm>
#include <array>
#include <bit>

#include "inputs/image/codecs.hpp"

namespace bakeoff {
namespace {

class BmpReader {
 public:
  explicit BmpReader(std::string_view file) : file_(file) {
    const std::uint32_t header_bytes = number_at(file, 14, 4);
    const bool is_os2 = header_bytes == 12;
    if (!is_os2 && header_bytes < 40) throw InputError("it is a BMP with a header of {} bytes", header_bytes);
    require_bytes(14, header_bytes);
    const auto height = static_cast<std::int32_t>(is_os2 ? number_at(file, 20, 2) : number_at(file, 22, 4));
    is_top_down_ = height < 0;
    size = {static_cast<std::int32_t>(number_at(file, 18, is_os2 ? 2 : 4)),
            std::abs(std::max(height, -INT32_MAX))};
    bits_ = number_at(file, is_os2 ? 24 : 28, 2);
    start_ = number_at(file, 10, 4);

    const std::uint32_t coding = is_os2 ? 0 : number_at(file, 30, 4);
    has_runs_ = (coding == 1 && bits_ == 8) || (coding == 2 && bits_ == 4);
    const bool has_masks = (coding == 3 || coding == 6) && (bits_ == 16 || bits_ == 32);
    const bool is_plain = coding == 0 && (bits_ == 24 || (std::has_single_bit(bits_) && bits_ <= 32));
    if (!has_runs_ && !has_masks && !is_plain)
      throw InputError("it is a BMP of {} bits a pixel and compression {}, which bakeoff cannot read", bits_,
                       coding);

    if (bits_ == 16) masks_ = {0x7c00, 0x3e0, 0x1f};
    if (has_masks) masks_ = {number_at(file, 54, 4), number_at(file, 58, 4), number_at(file, 62, 4)};
    if (bits_ > 8) return;
    const std::uint32_t colours = is_os2 ? 0 : number_at(file, 46, 4);
    const std::uint64_t table = 14 + header_bytes, entry_bytes = is_os2 ? 3 : 4;
    const std::uint32_t entries = std::min(colours == 0 ? UINT32_MAX : colours, 1U << bits_);
    for (std::uint32_t entry = 0; entry < entries; ++entry)
      palette_[entry] = unmasked(number_at(file, table + entry * entry_bytes, 3));
    if (start_ == table) start_ += entries * entry_bytes;  // Some writers forget the palette's length.
  }

  void read(const Window& window, Bitmap& bitmap) const {
    const std::uint64_t used_bytes = (static_cast<std::uint64_t>(size.width) * bits_ + 7) / 8;
    const std::uint64_t row_bytes = (used_bytes + 3) / 4 * 4;
    if (!has_runs_)
      require_bytes(start_, row_bytes * static_cast<std::uint64_t>(size.height - 1) + used_bytes);
    bitmap.cover(window);
    if (has_runs_) return read_runs(bitmap);
    for (int y = window.rows.begin; y < window.rows.end; ++y)
      read_row(start_ + row_bytes * static_cast<std::uint64_t>(flipped(y)), window.columns, bitmap.row(y));
  }

  Size size;

 private:
  void require_bytes(std::uint64_t at, std::uint64_t count) const {
    if (at + count > file_.size()) throw InputError("it is a BMP that is cut off");
  }

  int flipped(int y) const { return is_top_down_ ? y : size.height - 1 - y; }

  Pixel unmasked(std::uint32_t value) const {
    const auto channel = [&](std::uint32_t mask) {
      return mask == 0 ? 0 : static_cast<unsigned>(std::uint64_t{value & mask} * 255 / mask);
    };
    return pixel_of(channel(masks_[0]), channel(masks_[1]), channel(masks_[2]));
  }

  /// The leftmost pixel is in a byte's highest bits.
  Pixel indexed(std::uint64_t at, unsigned x) const {
    return palette_[number_at(file_, at + x * bits_ / 8, 1) >> (8 - bits_ - x * bits_ % 8) &
                    ((1U << bits_) - 1)];
  }

  void read_row(std::uint64_t at, Span columns, Pixel* to) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(file_.data()) + at;
    const bool is_bgr = bits_ >= 24 && masks_ == bgr_masks;
    for (auto x = static_cast<unsigned>(columns.begin); x < static_cast<unsigned>(columns.end); ++x) {
      const unsigned first = x * bits_ / 8;
      *to++ = is_bgr       ? pixel_of(bytes[first + 2], bytes[first + 1], bytes[first])
              : bits_ <= 8 ? indexed(at, x)
                           : unmasked(number_at(file_, at + first, bits_ / 8));
    }
  }

  /// Pixels that the runs skip take the palette's first colour.
  void read_runs(Bitmap& bitmap) const {
    const Window window = bitmap.window();
    std::fill(bitmap.row(window.rows.begin), bitmap.row(window.rows.end), palette_[0]);
    std::int64_t x = 0;
    int line = 0;
    const auto put = [&](Pixel pixel) {
      const int y = flipped(line);
      if (x >= window.columns.begin && x < window.columns.end && y >= window.rows.begin &&
          y < window.rows.end)
        *bitmap.at(static_cast<int>(x), y) = pixel;
      ++x;
    };
    enum : unsigned { end_of_line, end_of_picture, skip };
    for (std::uint64_t at = start_; line < size.height - 1 || (line < size.height && x < size.width);
         at += 2) {
      require_bytes(at, 2);
      const unsigned count = number_at(file_, at, 1), code = number_at(file_, at + 1, 1);
      if (count > 0) {
        for (unsigned i = 0; i < count; ++i) put(indexed(at + 1, i % (8 / bits_)));
      } else if (code == end_of_line) {
        x = 0;
        ++line;
      } else if (code == end_of_picture) {
        return;
      } else if (code == skip) {
        at += 2;
        x += number_at(file_, at, 1);
        line += static_cast<int>(number_at(file_, at + 1, 1));
      } else {
        require_bytes(at + 2, (code * bits_ + 7) / 8);
        for (unsigned i = 0; i < code; ++i) put(indexed(at + 2, i));
        at += (code * bits_ + 15) / 16 * 2;
      }
    }
  }

  static constexpr std::array<std::uint32_t, 3> bgr_masks{0xff0000, 0xff00, 0xff};

  std::string_view file_;
  std::uint64_t start_ = 0;
  unsigned bits_ = 0;
  bool is_top_down_ = false, has_runs_ = false;
  std::array<std::uint32_t, 3> masks_ = bgr_masks;
  std::array<Pixel, 256> palette_{};
};

}  // namespace

void decode_bmp(std::string_view file, const ChooseWindow& choose, Bitmap& bitmap) {
  const BmpReader reader(file);
  reader.read(choose({reader.size}).window, bitmap);
}

}  // namespace bakeoff
