#include "base/core/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace bakeoff {

std::string hash_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Fingerprint& Fingerprint::add(std::string_view part) {
  parts_ += fmt::format("{}:{}", part.size(), part);
  return *this;
}

std::string Fingerprint::hex() const { return hash_bytes(std::as_bytes(std::span(parts_))); }

}  // namespace bakeoff
