// These constants give this build's version and kind.
#pragma once

namespace bakeoff {

extern const char* const version;
/// The kind is "release", or "debug" if it is unoptimised or sanitised and so unfit for timing.
extern const char* const build_kind;

}  // namespace bakeoff
