"""The `bakeoff` command: becomes the driver, and tells it which Python holds the runtimes."""

import os
import sys

from bakeoff._driver import DRIVER, environment


def main() -> None:
    os.execve(DRIVER, ["bakeoff", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
