"""The files that `--pipeline` knows by name."""
