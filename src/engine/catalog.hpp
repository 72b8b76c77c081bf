// The backends that were found, and which of them can run here.
#pragma once

#include "engine/manifest.hpp"
#include "engine/python.hpp"

namespace bakeoff {

struct Backend {
  Manifest manifest;
  std::string missing;  ///< Why it cannot run here, and the way out. Empty if it can.
  std::optional<Package> package;
  std::string runtime;  ///< The path of its library.
};

/// A --backend flag.
struct BackendChoice {
  const Backend* backend = nullptr;
  Settings options;
};

class Catalog {
 public:
  /// Looks in the folders on BAKEOFF_BACKENDS, then in the installation; the first of a name wins. Adds every
  /// manifest's environment to the context's, since one backend's step may import another's package.
  explicit Catalog(Context& context);

  const Python& python() const { return python_; }
  const std::vector<Backend>& backends() const { return backends_; }
  const Step& step(const std::string& name) const;

  /// Parses NAME[:KEY=VALUE,…]. Throws InputError listing the real names, keys or values.
  BackendChoice choose(const std::string& text) const;
  /// What must be installed before these steps can run, and how. Empty if nothing.
  std::string missing_for(const Route& route) const;
  /// The same for a step that needs these packages, as the end of a sentence.
  std::string missing_packages(const std::vector<std::string>& packages) const;

 private:
  Backend examine(Manifest manifest) const;

  Python python_;
  std::vector<Backend> backends_;
};

}  // namespace bakeoff
