"""Set Numbooth up on first use, then run it. Only the part that a command needs is installed.

python run.py demo       a model participant does a few tasks, then the data are scored
python run.py test       the test suite
python run.py install    install every part now
python run.py pack DIR   make a folder that installs Numbooth on a computer with no internet
python run.py ...        anything else goes to the `numbooth` command
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys

from installing.environment import PYTHON, Part, install
from installing.pack import pack
from installing.programs import ROOT
from installing.system_packages import install_system_packages

# Any other command, and a mistyped one, needs only the analysis. With no command, the start screen opens.
BOOTH_COMMANDS = (
    "",
    "check",
    "demo",
    "init",
    "install",
    "new-task",
    "review",
    "run",
    "simulate",
    "study",
    "test",
    "watch",
)
EEG_COMMANDS = ("align", "bids")


def main(arguments: list[str]) -> int:
    """Install what a command needs, run the command, and return its exit status."""
    verb = arguments[0] if arguments else ""
    if verb == "pack":
        return pack(arguments[1:])
    install(Part.ANALYSIS if "--help" in arguments and verb != "test" else part_for(verb))
    if verb in ("demo", "test", "install"):
        install_system_packages()
    if verb == "install":
        return 0
    if verb == "test":
        # Each window test starts an Xvfb of its own.
        pytest = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "worksteal"]
        return subprocess.call([*pytest, *arguments[1:]], cwd=ROOT)

    command = [str(PYTHON), "-m", "experiments", *arguments]
    if verb == "demo" and "--help" not in arguments:
        command = with_a_display(command)
    return wait_for(subprocess.Popen(command))


def part_for(verb: str) -> Part:
    """Return the part of Numbooth that a command needs."""
    if verb in BOOTH_COMMANDS:
        return Part.BOOTH
    return Part.EEG if verb in EEG_COMMANDS else Part.ANALYSIS


def with_a_display(command: list[str]) -> list[str]:
    """On a Linux computer with no screen, have a command open its window on Xvfb."""
    if platform.system() != "Linux" or os.environ.get("DISPLAY"):
        return command
    if not shutil.which("xvfb-run"):
        sys.exit("There is no display, and no xvfb-run to stand in for one. Install Xvfb.")
    print("No display found: the window opens on Xvfb.", file=sys.stderr)
    return ["xvfb-run", "-a", "-s", "-screen 0 1280x720x24", *command]


def wait_for(child: subprocess.Popen[bytes]) -> int:
    """Wait until a command ends, even after Ctrl-C: it got that too, and must be left to save its data."""
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
