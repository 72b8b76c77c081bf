// This is the far side of --on ssh://.
#pragma once

namespace bakeoff {

/// Does one run for the bakeoff on stdin and stdout. Returns the exit status.
int serve_one_run();

}  // namespace bakeoff
