"""Set Numbooth up on first use, then run it.

python run.py demo     a model participant does every task, then the data are scored
python run.py test     the test suite
python run.py ...      anything else goes to the `numbooth` command
"""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
DEBIAN_PACKAGES = """
    fontconfig fonts-dejavu-core libdbus-1-3 libegl1 libgl1 libgl1-mesa-dri libglib2.0-0 libglu1-mesa
    libusb-1.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0
    libxcb-xinerama0 libxi6 libxkbcommon-x11-0 x11-xkb-utils xauth xvfb
"""


def supported_versions() -> list[str]:
    """The Pythons for which PsychoPy's compiled dependencies have wheels here, best first."""
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        return ["3.10"]
    return ["3.11", "3.10"] if os.name == "nt" else ["3.11", "3.12", "3.10"]


def find_python() -> list[str]:
    versions = supported_versions()
    if "{}.{}".format(*sys.version_info[:2]) in versions:
        return [sys.executable]
    for version in versions:
        from_pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
        for command in ([f"python{version}"], ["py", f"-{version}"], *([str(path)] for path in from_pyenv)):
            if shutil.which(command[0]) and not quietly([*command, "-c", ""]).returncode:
                return command
    sys.exit(f"PsychoPy needs Python {' or '.join(versions)} here. Install {versions[0]} from python.org.")


def quietly(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def install_system_packages() -> None:
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    listing = quietly(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]).stdout
    lines = [line.replace(",", " ") for line in listing.splitlines() if line.startswith("installed")]
    missing = sorted(set(DEBIAN_PACKAGES.split()) - set(" ".join(lines).split()))
    if not missing:
        return
    print("Installing system packages:", *missing, file=sys.stderr)
    sudo = ["sudo"] if hasattr(os, "geteuid") and os.geteuid() else []
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if shutil.which(apt[0]):
        subprocess.call([*apt, "update"], stdout=sys.stderr)
        if not subprocess.call([*apt, "install", "-y", *missing], stdout=sys.stderr):
            return
    print("That failed. Windows may not open until an administrator installs them.", file=sys.stderr)


def install_environment() -> None:
    stamp = VENV / "installed.txt"
    # The install is editable, so it is also out of date once the folder has moved.
    wanted = hashlib.sha256((ROOT / "requirements.txt").read_bytes() + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    python = find_python()
    install_system_packages()
    print(f"Installing Numbooth into {VENV} (about 2 GB, a few minutes, once).", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "-r", "requirements.txt"]
    for step in ([*python, "-m", "venv", str(VENV)], pip):
        if subprocess.call(step, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed; the cause is printed above.")
    stamp.write_text(wanted, encoding="utf-8")


def main(arguments: list[str]) -> int:
    install_environment()
    verb = arguments[0] if arguments else ""
    if verb in ("demo", "test"):
        install_system_packages()
    if verb == "test":
        # Each window test starts an Xvfb of its own.
        pytest = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "worksteal"]
        return subprocess.call([*pytest, *arguments[1:]], cwd=ROOT)
    command = [str(PYTHON), "-m", "experiments", *arguments]
    if verb == "demo" and platform.system() == "Linux" and not os.environ.get("DISPLAY"):
        if not shutil.which("xvfb-run"):
            sys.exit("There is no display, and no xvfb-run to stand in for one. Install Xvfb.")
        print("No display found: the window opens on Xvfb.", file=sys.stderr)
        command = ["xvfb-run", "-a", "-s", "-screen 0 1280x720x24", *command]
    child = subprocess.Popen(command)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue  # The child got the Ctrl-C too, and must be left to save its data.


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
