// `bakeoff tune` searches, confirms, writes the bundle and verifies it. `bakeoff run --out` does without the
// search.
#pragma once

#include "commands/bundle/publish.hpp"
#include "commands/remote/ssh.hpp"
#include "commands/settings/settings.hpp"

namespace bakeoff {

struct Tuned {
  std::vector<Record> records;  ///< Each workload that was tuned has one.
  std::vector<ShippedBundle> bundles;
  int exit_code = 0;
  std::string failure;  ///< What the records do not say about why there is no bundle.
};

/// Both throw InputError for a wrong call, before converting anything. With `far`, the engine must plan for
/// its machine.
Tuned tune(Engine& engine, Settings settings, const std::optional<FarEnd>& far = {});
Tuned run_and_ship(Engine& engine, Settings settings);

}  // namespace bakeoff
