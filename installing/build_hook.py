"""Writes the git commit into a wheel as it is built, so that an installed Numbooth can still name it."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CommitHook(BuildHookInterface[Any]):
    """Hatchling finds this class through pyproject.toml."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the file with the commit. An editable install needs none, since it runs from the checkout."""
        project = Path(self.root)
        code_identity = runpy.run_path(str(project / "conditions" / "config" / "code_identity.py"))
        file_name = code_identity["COMMIT_FILE"]
        commit = code_identity["commit_of"](project)
        if commit and version != "editable" and not (project / file_name).exists():
            self._folder = tempfile.TemporaryDirectory()
            path = Path(self._folder.name) / "COMMIT"
            path.write_text(commit, encoding="utf-8")
            build_data["force_include"][str(path)] = file_name
