// The catalog knows the backends that were found, which of them can run here, and in which environment.
#pragma once

#include <deque>

#include "pipeline/catalog/environments.hpp"
#include "pipeline/catalog/manifest.hpp"

namespace bakeoff {

/// A manifest, with one of its adapters, in one environment.
struct Backend {
  const Manifest& manifest;
  const Adapter& adapter;
  const Python* python = nullptr;
  bool python_was_named = false;
  std::map<std::string, const Python*> step_pythons;  ///< The user has named these, by step.
  std::string missing;  ///< This says why it cannot run here, and the way out. It is empty if it can.
  std::optional<Package> package;
  std::string runtime;  ///< The path of its library.
};

/// For whom a step runs, which decides where it does. Either may be null.
struct Clients {
  const Backend* candidate = nullptr;
  const Backend* source = nullptr;  ///< The backend that opened the source.
};

/// Looks in the folders on BAKEOFF_BACKENDS, then in the installation; the first of a name wins.
std::vector<Manifest> find_manifests(const fs::path& home);

class Catalog {
 public:
  /// Adds every manifest's environment to the context's, since one backend's step may import another's
  /// package.
  explicit Catalog(Context& context);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  const Environments& environments() const { return environments_; }
  const std::vector<Manifest>& manifests() const { return manifests_; }
  /// Each with its first adapter, in its usual environment.
  const std::vector<Backend>& backends() const { return backends_; }
  /// Both throw InputError.
  const Backend& backend(const std::string& name) const;
  const Step& step(const std::string& name) const;

  /// The backend with another adapter or environment. It lives as long as the catalog.
  const Backend& vary(const Manifest& manifest, const Adapter& adapter, const Python* python,
                      std::map<std::string, const Python*> step_pythons) const;

  /// The environment named for the step, else the first that has all its needs, else the main one.
  const Python& python_for(const Step& step, Clients clients) const;
  /// Says what must be installed before the step can run, and how, as the end of a sentence. It may be empty.
  std::string missing_for(const Step& step, Clients clients) const;
  /// The same for these steps, as a sentence.
  std::string missing_for(const Route& route, Clients clients) const;

  /// Text that changes when a runtime is installed or upgraded, or a step gets what it lacked.
  std::string installed() const;

 private:
  Backend examine(const Manifest& manifest, const Adapter& adapter, const Python* named) const;
  void require_adapter(Backend& backend) const;

  fs::path home_;
  Environments environments_;
  std::vector<Manifest> manifests_;
  std::vector<Backend> backends_;
  mutable std::deque<Backend> variants_;
};

/// The engine is a context together with the backends that are installed in it.
struct Engine : Context {
  using Context::Context;
  const Catalog catalog{*this};
};

}  // namespace bakeoff
