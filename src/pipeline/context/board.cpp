#include "pipeline/context/board.hpp"

#include "base/os/process.hpp"

namespace bakeoff {
namespace {

/// Bits 0 to 3 are the state now, and bits 16 to 19 say that the same has happened.
constexpr std::uint32_t present_bits = 0xf, low_voltage_bit = 0x1;
constexpr int past_shift = 16;

}  // namespace

std::optional<std::uint32_t> BoardWatch::ask_firmware() {
  if (!program_) return std::nullopt;
  const fs::path log = scratch_.fresh("-vcgencmd.log");
  const auto exit = Process(supervisor_, {{*program_, "get_throttled"}, {}, log}).wait(2);
  const std::string said = read_text(log).value_or("");
  constexpr std::string_view key = "throttled=";
  if (exit && exit->succeeded() && said.starts_with(key))
    return static_cast<std::uint32_t>(std::strtoul(&said[key.size()], nullptr, 16));
  program_.reset();
  return std::nullopt;
}

void BoardWatch::begin() {
  flags_ = last_ = ask_firmware();
  since_read_.lap();
}

void BoardWatch::poll() {
  if (since_read_.seconds() >= 1) read();
}

std::optional<std::uint32_t> BoardWatch::read() {
  const auto before = std::exchange(last_, ask_firmware());
  std::optional<std::uint32_t> now;
  if (last_) now = (*last_ | (*last_ & ~before.value_or(*last_)) >> past_shift) & present_bits;
  // A good voltage says nothing of heat, so it leaves the flags unknown.
  if (probe_.lacks_voltage() == true) now = now.value_or(0) | low_voltage_bit;
  if (now) flags_ = flags_.value_or(0) | *now;
  since_read_.lap();
  return now;
}

}  // namespace bakeoff
