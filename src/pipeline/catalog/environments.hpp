// Backends and steps run in these Python environments.
#pragma once

#include "pipeline/catalog/python.hpp"

namespace bakeoff {

/// Each is examined once, and lives as long as this.
class Environments {
 public:
  explicit Environments(Context& context);

  /// The one that bakeoff was started from. It may have no interpreter.
  const Python& main() const { return main_; }
  /// `bakeoff install` puts them in BAKEOFF_ENVIRONMENTS, else within the main virtual environment, else in
  /// the XDG data folder. The path is empty if there is none of these.
  const fs::path& folder() const { return folder_; }

  /// The one that `bakeoff install` made for this backend or step; null if there is none.
  const Python* installed(const std::string& name) const;
  /// Returns where an environment holds a runtime that was built for this CPU, relative to its folder.
  fs::path built_folder() const;

  /// The one that a user names by its interpreter or its folder. Throws InputError.
  const Python& named(const std::string& path) const;

 private:
  Context& context_;
  Python main_;
  fs::path folder_;
  mutable std::map<std::string, Python> installed_, named_;
};

}  // namespace bakeoff
