// Content hashes make cache keys, and tell whether two runs used the same model.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace bakeoff {

/// Returns XXH3's 128 bits as 32 hex digits. It detects change; it does not resist an attacker.
std::string hash_bytes(std::span<const std::byte> bytes);

/// Hashes a list of parts so that no two different lists run together.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view part);
  std::string hex() const;

 private:
  std::string parts_;
};

}  // namespace bakeoff
