// The worker's request loop, shared by the native and the Python host.
#pragma once

#include <functional>
#include <string>

#include "bakeoff/adapter.h"

namespace bakeoff {

/// Turns the manifest's adapter file into a C table, or throws.
using OpenAdapter = std::function<const BakeoffAdapter*(const std::string& path)>;

/// Answers the driver until it closes the socket. Returns the process's exit status.
int serve(const OpenAdapter& open_adapter);

}  // namespace bakeoff
