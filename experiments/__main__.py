"""Starts the `numbooth` command from a launcher, from the start screen, or with `python -m experiments`."""

import sys
from pathlib import Path

# Python looks for modules first in the current folder, or in this one, so that entry is taken out. In the current
# folder, a researcher's own analysis.py would take the place of our package, and code among someone else's data would
# be run.
PACKAGE = Path(__file__).resolve().parent
if Path(sys.path[0]).resolve() in (Path.cwd().resolve(), PACKAGE):
    del sys.path[0]
if str(PACKAGE.parent) not in sys.path:
    sys.path.insert(0, str(PACKAGE.parent))

from experiments.cli import main  # noqa: E402

main()
