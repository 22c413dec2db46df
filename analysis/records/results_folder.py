"""Telling the files that an earlier analysis wrote from all others, by its manifest."""

import json
from collections.abc import Collection
from pathlib import Path

MANIFEST = "analysis.json"
FIGURES = "figures"


def earlier_outputs(folder: Path, names: Collection[str] = (MANIFEST,)) -> set[str]:
    """The files in a folder that an earlier analysis wrote."""
    if MANIFEST not in names:
        return set()
    try:
        paths = [Path(name) for name in json.loads((folder / MANIFEST).read_bytes())["files"]]
        # Whatever the manifest says, nothing outside the folder counts.
        return {MANIFEST, *(f"{FIGURES}/{path.name}" if path.parent.name == FIGURES else path.name for path in paths)}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
