"""What the driver runs to start a hosted worker (`host`) or a conversion step (`step`).

The interpreter need not have bakeoff installed. The package is imported from this file's folder without
putting the folder above it on the path, where it could shadow the interpreter's own packages.
"""

import gc
import importlib
import importlib.util
import os
import sys


def main() -> None:
    home = os.path.dirname(__file__)
    spec = importlib.util.spec_from_file_location(
        "bakeoff", os.path.join(home, "__init__.py"), submodule_search_locations=[home]
    )
    assert spec and spec.loader
    sys.modules["bakeoff"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["bakeoff"])

    # Converters call programs that their packages installed, and the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    if sys.argv[1] == "host":
        status = importlib.import_module("bakeoff._host").serve()
    else:
        # Importing a framework makes millions of lasting objects, and collecting among them takes a sixth of
        # its time. A host keeps the default, which is what the user's application has.
        gc.set_threshold(50_000)
        status = importlib.import_module("bakeoff._step").main(*sys.argv[2:])
    sys.stdout.flush()
    # Tearing a framework down takes a second or more, and can hang on a thread that the model started.
    os._exit(status)


if __name__ == "__main__":
    main()
