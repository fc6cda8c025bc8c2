"""Subcommands. Each has `configure(parser)` and `run(options)`, and imports its work in `run`."""
