#include "pipeline/plan/samples.hpp"

#include <fmt/core.h>

#include <ostream>

#include "base/core/hash.hpp"

namespace bakeoff {

Artifact write_samples(Context& context, const Feed& feed, const Candidate& candidate,
                       const std::vector<std::size_t>& calls) {
  Artifact samples{.path = context.scratch.fresh("-samples")};
  fs::create_directory(samples.path);
  Fingerprint key;
  for (std::size_t own = 0; own < candidate.load.inputs.size(); ++own) {
    const std::size_t input = candidate.wiring.inputs[own];
    replace_file(samples.path / fmt::format("{}.bin", own), [&](std::ostream& out) {
      const auto write = [&](Tensor piece) {
        piece = candidate.wiring.input_as_taken(own, std::move(piece));
        out.write(reinterpret_cast<const char*>(piece.data.data()), std::ssize(piece.data));
        key.add(hash_bytes(piece.data));
      };
      for (const std::size_t call : calls) write(feed.input(input, call));
      if (calls.empty()) feed.each_piece(input, write);
    });
    key.add("end");
  }
  samples.key = key.hex();
  return samples;
}

}  // namespace bakeoff
