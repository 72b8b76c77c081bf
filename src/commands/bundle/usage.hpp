// These functions tell people how to use a bundle.
#pragma once

#include "commands/bundle/settings.hpp"
#include "pipeline/evaluate/deployment.hpp"

namespace bakeoff {

/// Returns three lines of Python that take a sample to its answer, or else inputs to outputs.
std::vector<std::string> usage_lines(const std::string& package, const std::optional<TaskFile>& task,
                                     const BundleSettings& settings);

/// Returns a sentence for each thing that a user might expect of the bundle, and that it cannot do.
std::vector<std::string> cautions_for(const Deployment& deployment, const Workload& workload,
                                      const BundleSettings& settings);

std::string readme_for(const Context& context, const std::vector<std::string>& usage,
                       const std::vector<std::string>& cautions);

}  // namespace bakeoff
