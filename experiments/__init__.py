"""Present it and record it: one script per task, the booth runtime and the command line.

The `numbooth` command and the scripts are public; the modules here are not, except for what docs/reference/task-code.md
lets a task import.
"""

from pathlib import Path

# Given this path, Python starts Numbooth from any folder. With `-m experiments`, it would prefer a researcher's own
# experiments.py in the current folder.
MAIN = Path(__file__).resolve().with_name("__main__.py")
