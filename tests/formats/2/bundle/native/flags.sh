#!/bin/sh
# Prints the runtime's flags for "compile" or for "link", one a line. The adapter needs none of its headers, and
# loads the library $RUNTIME_LIBRARY, or else that of $PYTHON's pip package, or else one on the loader's path.
set -eu
[ "$1" = compile ] || exit 0
library=${RUNTIME_LIBRARY:-$("${PYTHON:-python3}" -c '
import json, pathlib, sys
pattern = json.loads(pathlib.Path(sys.argv[1]).read_bytes())["runtime"]
print(next(max(found) for place in sys.path if (found := list(pathlib.Path(place).resolve().glob(pattern)))))
' "$(dirname "$0")/../settings.json" 2>/dev/null || true)}
[ -z "$library" ] || printf '%s\n' "-DRUNTIME_LIBRARY=\"$library\""
