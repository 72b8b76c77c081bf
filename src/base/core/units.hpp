// These functions write and read quantities as people do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bakeoff {

std::string format_seconds(double seconds);     ///< It has three significant digits: "12.3 µs".
std::string format_wait(double seconds);        ///< Returns "40 s" or "3 min".
std::string format_bytes(std::uint64_t bytes);  ///< It uses powers of 1000: "4.80 MB".
std::string format_count(std::uint64_t count);  ///< Returns "12,345".
std::string format_error(double error);         ///< Returns "2e-6".
std::string count_of(std::uint64_t count, std::string_view noun);  ///< Returns "1 call" or "2 calls".

/// Takes "20ms", "50 µs", "1.5s", "5min", "1h" or plain seconds.
std::optional<double> parse_seconds(std::string_view text);
/// Takes "512MB", "2 GiB", "1.5g" or plain bytes.
std::optional<std::uint64_t> parse_bytes(std::string_view text);

}  // namespace bakeoff
