"""The command line: flags in, text out. Commands import their work, so that `--help` is quick."""
