// This class stands for one Python environment, and knows the packages that it holds.
#pragma once

#include "pipeline/context/context.hpp"

namespace bakeoff {

struct Package {
  std::string name;
  std::string version;
  fs::path metadata;  ///< Its .dist-info folder.

  std::uint64_t installed_bytes() const;
};

/// Packages are found by their metadata, never by importing them, which can take seconds.
class Python {
 public:
  /// Asks BAKEOFF_PYTHON, else the active virtual environment, else `python3` on the PATH. Having none is no
  /// error.
  static Python find(Context& context);
  /// Starts the interpreter to learn where its packages are. Throws InputError about `subject`.
  static Python ask(Context& context, const fs::path& executable, const std::string& subject);
  /// The environment must have packages in its own site folder alone. No process is started.
  static Python in_plain_venv(const Context& context, const fs::path& folder);

  const std::optional<fs::path>& executable() const { return executable_; }
  /// `names` are alternatives separated by '|'.
  std::optional<Package> package(const std::string& names) const;
  /// The first name of each of these that it does not have.
  std::vector<std::string> lacking(const std::vector<std::string>& packages) const;
  /// The start of a command line that runs one of bakeoff's Python entry points, "host" or "step".
  std::vector<std::string> launch(const std::string& entry) const;

  /// Says why the Python that was found cannot be used. It is empty if it can, or if none was found.
  const std::string& fault() const { return fault_; }

 private:
  std::string fault_;
  Python() = default;
  Python(const Context& context, const fs::path& executable, const std::vector<fs::path>& site_folders);
  std::optional<fs::path> executable_;
  fs::path launcher_;
  std::vector<Package> packages_;
};

}  // namespace bakeoff
