#include "pipeline/context/local_folders.hpp"

#include "base/os/files.hpp"

namespace bakeoff {

LocalFolders local_folders() {
  std::error_code ignored;
  LocalFolders local{{fs::current_path(ignored), executable_path().parent_path()},
                     [](const std::string& path) {
                       std::error_code unknown;
                       return fs::exists(path, unknown);
                     }};
  for (const char* variable : {"HOME", "BAKEOFF_CACHE", "XDG_CACHE_HOME", "VIRTUAL_ENV"}) {
    if (const auto folder = environment_variable(variable))
      local.known.push_back(fs::absolute(*folder, ignored));
  }
  return local;
}

}  // namespace bakeoff
