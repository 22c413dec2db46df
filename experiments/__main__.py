import sys
from pathlib import Path

# `python -m` looks for modules in the current folder first. There, a researcher's own analysis.py would take the
# place of our package, and code among someone else's data would be run.
if Path(sys.path[0]).resolve() == Path.cwd().resolve() != Path(__file__).resolve().parents[1]:
    del sys.path[0]

from experiments.cli import main

main()
