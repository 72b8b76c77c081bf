// A --backend flag.
#pragma once

#include "engine/catalog.hpp"

namespace bakeoff {

struct BackendChoice {
  const Backend* backend = nullptr;  ///< Null for "all".
  Settings options;  ///< As typed: the manifest's, and "host", "route", "python" and "STEP.python".

  /// The manifest's own options, with their defaults filled in.
  Settings own_options() const;
};

/// Parses NAME[:KEY=VALUE,…]. Throws InputError listing the real names, keys or values.
BackendChoice parse_choice(const Catalog& catalog, const std::string& text);

/// With an adapter that runs on the device, if it has one and nothing holds it to another host.
BackendChoice moved_to(const Catalog& catalog, BackendChoice choice, const std::string& device);

/// "name" or "name:key=value,key=value", as --backend takes it.
std::string format_choice(const BackendChoice& choice);

}  // namespace bakeoff
