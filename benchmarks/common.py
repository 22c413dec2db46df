"""What the benchmarks share."""

import contextlib
import os
import platform
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from tests.rig import Rig, TriggerBox, xvfb

PEERS = Path(__file__).resolve().parent / "peers"
SCREEN = "1280x720"


@contextlib.contextmanager
def bench() -> Iterator[tuple[Rig, TriggerBox]]:
    """A fresh X server, folder and trigger box."""
    with xvfb(SCREEN) as name, tempfile.TemporaryDirectory() as folder:
        rig, box = Rig(name, folder), TriggerBox()
        try:
            yield rig, box
        finally:
            rig.close()
            box.unplug()


def show(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(*header, caption=f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}")
    for row in rows:
        table.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(width=150).print(table)
