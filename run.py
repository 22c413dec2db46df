"""Set Numbooth up on first use, then run it.

python run.py demo     a model participant does every task, then the data are scored
python run.py test     the test suite
python run.py ...      anything else goes to the `numbooth` command
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
OWN_UV = ROOT / ".uv"
REQUIREMENTS = ROOT / "requirements.txt"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
DEBIAN_PACKAGES = """
    fontconfig fonts-dejavu-core libdbus-1-3 libegl1 libgl1 libgl1-mesa-dri libglib2.0-0 libglu1-mesa libportaudio2
    libusb-1.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0
    libxcb-xinerama0 libxi6 libxkbcommon-x11-0 x11-xkb-utils xauth xvfb
"""


def supported_versions() -> list[str]:
    """The Pythons for which PsychoPy's compiled dependencies have wheels here, best first."""
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        return ["3.10"]
    return ["3.11", "3.10"] if os.name == "nt" else ["3.11", "3.12", "3.10"]


def installed_python() -> str | None:
    """The path of a suitable Python, if there is one."""
    versions = supported_versions()
    if "{}.{}".format(*sys.version_info[:2]) in versions:
        return sys.executable
    for version in versions:
        from_pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
        for command in ([f"python{version}"], ["py", f"-{version}"], *([str(path)] for path in from_pyenv)):
            if shutil.which(command[0]):
                asked = quietly([*command, "-X", "utf8", "-c", "import sys; print(sys.executable)"])
                if not asked.returncode:
                    return asked.stdout.strip()
    return None


def quietly(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def install_system_packages() -> None:
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    listing = quietly(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]).stdout
    lines = [line.replace(",", " ") for line in listing.splitlines() if line.startswith("installed")]
    wanted = DEBIAN_PACKAGES.split()
    if not importlib.util.find_spec("ensurepip"):  # Debian's own Python comes without it.
        wanted.append("python3-venv")
    missing = sorted(set(wanted) - set(" ".join(lines).split()))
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


def succeeds(*command: object) -> bool:
    try:
        return not subprocess.call([str(part) for part in command], cwd=ROOT, stdout=sys.stderr)
    except OSError:
        return False


def find_uv() -> str | None:
    """The one that is installed, or else a copy of our own, fetched with pip."""
    own = OWN_UV / PYTHON.parent.name
    if not (shutil.which("uv") or shutil.which("uv", path=own)):
        pin = next(line for line in REQUIREMENTS.read_text(encoding="utf-8").splitlines() if line.startswith("uv=="))
        if succeeds(sys.executable, "-m", "venv", OWN_UV):
            succeeds(OWN_UV / PYTHON.relative_to(VENV), "-m", "pip", "install", "--quiet", "--only-binary", "uv", pin)
    return shutil.which("uv") or shutil.which("uv", path=own)


def has_environment() -> bool:
    try:
        version = quietly([str(PYTHON), "-c", "import sys; print(*sys.version_info[:2], sep='.')"]).stdout.strip()
    except OSError:
        return False
    if version and version not in supported_versions():
        sys.exit(f"{VENV} has Python {version}, which PsychoPy does not support. Delete that folder, and try again.")
    return bool(version)


def install_with_uv() -> bool:
    """Where no suitable Python is installed, uv downloads one. It needs no administrator."""
    if not (uv := find_uv()):
        return False
    os.environ.setdefault("UV_SYSTEM_CERTS", "1")  # A lab's proxy may have a certificate that only the system knows.
    if not has_environment():
        python = installed_python() or supported_versions()[0]
        if not succeeds(uv, "venv", "--allow-existing", "--python", python, VENV):
            return False
    # Without compiled bytecode, the first window would take several times as long to open.
    return succeeds(uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", PYTHON, "-r", REQUIREMENTS.name)


def install_with_pip() -> None:
    if has_environment():
        quietly([str(PYTHON), "-m", "ensurepip"])  # One that uv made has no pip yet.
    elif python := installed_python():
        succeeds(python, "-m", "venv", VENV)
    else:
        versions = supported_versions()
        sys.exit(f"PsychoPy needs Python {' or '.join(versions)} here. Install {versions[0]} from python.org.")
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS.name):
        sys.exit("The installation failed; the cause is printed above.")


def install_environment() -> None:
    stamp = VENV / "installed.txt"
    # The install is editable, so it is also out of date once the folder has moved or the version has changed.
    pins_and_version = b"".join(path.read_bytes() for path in (REQUIREMENTS, *ROOT.glob("pyproject.toml")))
    wanted = hashlib.sha256(pins_and_version + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    install_system_packages()
    print(f"Installing Numbooth into {VENV} (about 2 GB, once).", file=sys.stderr)
    if not install_with_uv():
        print("That did not work with uv. Trying pip, which takes a few minutes.", file=sys.stderr)
        install_with_pip()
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
