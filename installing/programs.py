"""Running other programs, and getting hold of uv, which does the installing."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REQUIREMENTS = ROOT / "requirements.txt"
OWN_UV = ROOT / ".uv"
PIP_PAGE = "https://pypi.org/simple/pip/"


def python_in(environment: Path) -> Path:
    """Return the path of a virtual environment's Python."""
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def tell(message: str) -> None:
    """Print a line where it cannot mix with a command's results."""
    print(message, file=sys.stderr, flush=True)


def quietly(*command: object) -> subprocess.CompletedProcess[str]:
    """Run a program, and keep what it prints."""
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", check=False)


def succeeds(*command: object) -> bool:
    """Run a program in the project's folder, show what it prints, and say whether it worked."""
    try:
        return subprocess.call([str(word) for word in command], cwd=ROOT, stdout=sys.stderr) == 0
    except OSError:
        return False


def pins() -> list[str]:
    """List the exact version of every library, such as `numpy==2.2.6`."""
    return [line for line in REQUIREMENTS.read_text(encoding="utf-8").splitlines() if "==" in line]


def find_uv() -> str | None:
    """Return the path of the uv that is installed, or else fetch a copy of our own."""
    os.environ.setdefault("UV_SYSTEM_CERTS", "1")  # A lab's proxy may have a certificate that only the system knows.
    own_folder = python_in(OWN_UV).parent
    if not (shutil.which("uv") or shutil.which("uv", path=own_folder)):
        pip = _make_environment_with_pip()
        if pip:
            succeeds(*pip, "install", "--quiet", "--only-binary", "uv", _pin_of("uv"))
    return shutil.which("uv") or shutil.which("uv", path=own_folder)


def _pin_of(name: str) -> str:
    return next(pin for pin in pins() if pin.startswith(f"{name}=="))


def _make_environment_with_pip() -> list[object] | None:
    """Make the small environment that holds our uv, and return the command that starts pip in it."""
    python = python_in(OWN_UV)
    if importlib.util.find_spec("ensurepip"):
        return [python, "-m", "pip"] if succeeds(sys.executable, "-m", "venv", OWN_UV) else None

    # The Python of Debian and Ubuntu comes without pip, and adding it takes an administrator. Pip runs from its wheel.
    if not succeeds(sys.executable, "-m", "venv", "--without-pip", OWN_UV):
        return None
    wheel_name = f"{_pin_of('pip').replace('==', '-')}-py3-none-any.whl"
    request = urllib.request.Request(PIP_PAGE, headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    try:
        with urllib.request.urlopen(request, timeout=60) as answer:
            url_by_name = {file["filename"]: file["url"] for file in json.load(answer)["files"]}
        urllib.request.urlretrieve(urllib.parse.urljoin(PIP_PAGE, url_by_name[wheel_name]), OWN_UV / "pip.whl")
    except (OSError, ValueError, KeyError) as error:
        tell(f"pip could not be downloaded: {error}.")
        return None
    return [python, OWN_UV / "pip.whl" / "pip"]
