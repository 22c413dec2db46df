"""The libraries that a window and a sound card need on Debian and Ubuntu. An analysis needs none of them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from installing.programs import quietly, tell

FOR_THE_BOOTH = """
    fontconfig fonts-dejavu-core libdbus-1-3 libegl1 libgl1 libgl1-mesa-dri libglib2.0-0 libglu1-mesa libportaudio2
    libusb-1.0-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0
    libxcb-xinerama0 libxi6 libxkbcommon-x11-0
"""
FOR_A_COMPUTER_WITH_NO_SCREEN = "x11-xkb-utils xauth xvfb"


def install_system_packages() -> None:
    """Install those that are missing, with apt. On other systems, do nothing."""
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    wanted = {*FOR_THE_BOOTH.split(), *FOR_A_COMPUTER_WITH_NO_SCREEN.split()}
    missing = sorted(wanted - _installed_names())
    if not missing:
        return
    tell(f"Installing system packages: {' '.join(missing)}")
    sudo = ["sudo"] if hasattr(os, "geteuid") and os.geteuid() else []
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if shutil.which(apt[0]):
        subprocess.call([*apt, "update"], stdout=sys.stderr)
        if subprocess.call([*apt, "install", "-y", *missing], stdout=sys.stderr) == 0:
            return
    tell("That failed. Windows may not open until an administrator installs them.")


def _installed_names() -> set[str]:
    """Return the names of the installed packages, and the older names that they stand in for."""
    listing = quietly("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n").stdout
    names: set[str] = set()
    for line in listing.splitlines():
        if line.startswith("installed"):
            names.update(line.replace(",", " ").split())
    return names
