// A choice is one --backend flag, parsed.
#pragma once

#include "pipeline/catalog/catalog.hpp"

namespace bakeoff {

/// A model is converted and loaded for a workload's exact shapes, or with its open dimensions left open. With
/// buckets, the open one is also loaded for a few lengths of text. A race usually takes the first, and a
/// bundle leaves open what it can.
enum class Shapes { usual, exact, range, buckets };
inline constexpr std::array<std::string_view, 4> shapes_names{"", "exact", "range", "buckets"};

struct BackendChoice {
  const Backend* backend = nullptr;  ///< It is null for "all".
  StringMap options;  ///< These are the manifest's as typed, and "host", "route", "python" and "STEP.python".
  Shapes shapes = Shapes::usual;
  Route passes;  ///< These steps rewrite the model, in order, before it takes one of the backend's routes.
  std::string typed_passes;

  /// `text` is the option's value. Throws InputError.
  void set_passes(const Catalog& catalog, const std::string& text);
  /// Returns the manifest's own options, with their defaults filled in.
  StringMap own_options() const;
  /// Returns all that follows the backend's name on the command line.
  StringMap typed_options() const;
};

/// Parses NAME[:KEY=VALUE,…]. Throws InputError listing the real names, keys or values.
BackendChoice parse_choice(const Catalog& catalog, const std::string& text);

/// Gives the choice an adapter that runs on the device, if it has one and nothing holds it to another host.
BackendChoice moved_to(const Catalog& catalog, BackendChoice choice, const std::string& device);

/// Returns the choice with its adapter for this host; nothing if it has none, or an option needs the other.
std::optional<BackendChoice> hosted_in(const Catalog& catalog, BackendChoice choice, const std::string& host);

/// Returns "name" or "name:key=value,key=value", as --backend takes it.
std::string format_choice(const BackendChoice& choice);

}  // namespace bakeoff
