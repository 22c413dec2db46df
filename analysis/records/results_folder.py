"""Telling the files that an earlier analysis wrote from all others, by its manifest."""

import json
from collections.abc import Collection
from pathlib import Path

MANIFEST = "analysis.json"
FIGURES = "figures"


def earlier_outputs(folder: Path, names: Collection[str] = (MANIFEST,)) -> set[str]:
    """Return the files that an earlier analysis wrote into a folder, as paths from that folder.

    A caller that has already listed the folder can give its `names`, which saves looking for a manifest that is absent.
    """
    if MANIFEST not in names:
        return set()
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        paths = [Path(name) for name in manifest["files"]]
    except (OSError, ValueError, LookupError, TypeError):
        return set()

    # Only the files' names are taken, so that whatever the manifest says, nothing outside the folder counts.
    outputs = {MANIFEST}
    for path in paths:
        outputs.add(f"{FIGURES}/{path.name}" if path.parent.name == FIGURES else path.name)
    return outputs
