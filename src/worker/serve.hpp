// The worker's request loop, shared by the native and the Python host.
#pragma once

#include <functional>
#include <string>

#include "worker/model.hpp"

namespace bakeoff {

/// Turns the manifest's adapter file into a C table, or throws.
using OpenAdapter = std::function<const BakeoffAdapter*(const std::string& path)>;

const BakeoffAdapter* open_native_adapter(const std::string& path);

/// For a pipeline that has a script.
using OpenPipeline = std::function<std::unique_ptr<Pipeline>(const PipelineRequest& request, int threads)>;

/// Answers the driver until it closes the socket. Returns the process's exit status.
int serve(const OpenAdapter& open_adapter, const OpenPipeline& open_pipeline = {});

}  // namespace bakeoff
