#include "idle.hpp"

BAKEOFF_EXPORT_ADAPTER(Idle)
