// The native and the Python host share this request loop.
#pragma once

#include <functional>
#include <string>

#include "worker/timing/model.hpp"

namespace bakeoff {

/// Turns the manifest's adapter file into a C table, or throws.
using OpenAdapter = std::function<const BakeoffAdapter*(const std::string& path)>;

const BakeoffAdapter* open_native_adapter(const std::string& path);

/// These open the user's scripts, in the host that can.
struct ScriptHost {
  std::function<std::unique_ptr<Pipeline>(const PipelineRequest& request, int threads)> open_pipeline;
  std::function<Decoder(const std::string& script)> open_decoder;
};

/// Answers the driver until it closes the socket. Returns the process's exit status.
int serve(const OpenAdapter& open_adapter, const ScriptHost& scripts = {});

}  // namespace bakeoff
