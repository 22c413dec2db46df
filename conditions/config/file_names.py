"""Names that the command line needs at once. This module imports nothing, so that `--help` stays quick."""

BOOTH_FILE = "booth.toml"
