// These functions give a bundle its code: a Python package, and C++ where the backend has a native adapter.
#pragma once

#include "commands/bundle/settings.hpp"
#include "inputs/shipped/task_file.hpp"
#include "pipeline/catalog/catalog.hpp"

namespace bakeoff {

/// The model needs `more` packages besides its backend's. Returns the name that the bundle is imported by,
/// which is as near to `name` as Python and those packages allow.
std::string write_python(const Context& context, const Backend& backend, const std::optional<TaskFile>& task,
                         const BundleSettings& settings, const std::vector<std::string>& more,
                         const std::string& name, const fs::path& folder);

/// A photo model also gets the library for photos, built and as source, whatever its backend.
void write_cpp(const Context& context, const Backend& backend, const std::optional<TaskFile>& task,
               const BundleSettings& settings, const fs::path& folder);

}  // namespace bakeoff
