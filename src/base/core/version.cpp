#include "base/core/version.hpp"

namespace bakeoff {

const char* const version = BAKEOFF_VERSION;

#if defined(__OPTIMIZE__) && !defined(BAKEOFF_SANITIZE)
const char* const build_kind = "release";
#else
const char* const build_kind = "debug";
#endif

}  // namespace bakeoff
