"""Turning one of our tasks into the files of a lab's own task.

Our tasks are spread over the three packages, and a lab's task is one folder. So each module gets a file name in that
folder, and the imports between the modules are rewritten to match. The rest of the code stays as it is.
"""

import ast
import re
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from conditions.config.toml_files import SHIPPED, read_toml
from conditions.registry import FAMILIES, modules_of, task_folder
from conditions.study.lab_code import is_within

ROOT = SHIPPED.parent  # The folder that holds the three packages.
# A script of ours can be started by itself. A lab's task is always started with `numbooth run`.
_LAUNCH_LINES = ("from experiments.cli import launch\n", '\nif __name__ == "__main__":\n    launch(TASK.name)\n')


def copied_files(task: str, name: str, study_folder: Path) -> dict[str, str]:
    """Return the text of each file of a copy of our `task` that is called `name`.

    The copy has any changes that the study folder makes to the task's settings and text.
    """
    return _code_files(task, name) | _settings_and_text_files(task, study_folder)


def _code_files(task: str, name: str) -> dict[str, str]:
    """Copy the task's modules, and those of any family that they import."""
    stems = _file_stems(task, prefix="")
    own_code = "".join(_source_of(module) for module in stems)
    for family in FAMILIES:
        if f"from conditions.{family}." in own_code:
            stems |= _file_stems(family, prefix=f"{family}_")

    files = {}
    for module, stem in stems.items():
        code = _source_of(module)
        for lines in _LAUNCH_LINES:
            code = code.replace(lines, "")
        code = _with_relative_imports(code, stems)
        code = _with_new_paths_in_comments(code, stems)
        files[f"{stem}.py"] = _with_new_name(code, task, name)
    return files


def _file_stems(name: str, prefix: str) -> dict[str, str]:
    """Return the copy's name for each module of a task or family, such as "scoring" for `analysis.arithmetic`."""
    modules = modules_of(name)
    design_package = modules.pop("design")
    stems = {module: prefix + part for part, module in modules.items() if (ROOT / _path_of(module)).exists()}
    for path in sorted(task_folder(name).glob("[!_]*.py")):
        stems[f"{design_package}.{path.stem}"] = prefix + path.stem
    return stems


def _path_of(module: str) -> str:
    return module.replace(".", "/") + ".py"


def _source_of(module: str) -> str:
    return (ROOT / _path_of(module)).read_text(encoding="utf-8")


def _with_relative_imports(code: str, stems: Mapping[str, str]) -> str:
    """Rewrite each import of a copied module with a dot, and move it below the other imports."""
    lines = code.splitlines(keepends=True)
    imports = [node for node in ast.parse(code).body if isinstance(node, ast.Import | ast.ImportFrom)]
    relative_imports = []
    for node in imports:
        if not (isinstance(node, ast.ImportFrom) and any(is_within(module, node.module or "") for module in stems)):
            continue
        line_indices = range(node.lineno - 1, node.end_lineno or node.lineno)
        statement = "".join(lines[index] for index in line_indices)
        rewritten = _relative_import(node, statement, stems)
        if rewritten:
            relative_imports.append(rewritten)
            for index in line_indices:
                lines[index] = ""
    if not relative_imports:
        return code
    end_of_imports = imports[-1].end_lineno
    above = "".join(lines[:end_of_imports]).rstrip("\n")
    below = "".join(lines[end_of_imports:])
    return f"{above}\n\n{''.join(sorted(relative_imports))}{below}"


def _relative_import(node: ast.ImportFrom, statement: str, stems: Mapping[str, str]) -> str:
    """Return an import as the copy has it, or "" if it imports nothing that is copied."""
    if node.module and node.module in stems:
        return statement.replace(node.module, f".{stems[node.module]}", 1)
    # Otherwise it may import whole modules, as `from experiments.support import corsi, span` does.
    rewritten = ""
    for alias in node.names:
        stem = stems.get(f"{node.module}.{alias.name}")
        if stem:
            rewritten += f"from . import {stem} as {alias.asname or alias.name}\n"
    return rewritten


def _with_new_paths_in_comments(code: str, stems: Mapping[str, str]) -> str:
    for module, stem in stems.items():
        code = code.replace(_path_of(module), f"{stem}.py")
    return code


def _with_new_name(code: str, task: str, name: str) -> str:
    """Rename the `Task` and the scorer. The title gets the name too, so that a report can have both tasks."""
    code = code.replace(f'    name="{task}",\n', f'    name="{name}",\n')
    scorers_name_and_title = rf'    name = "{task}"\n    title = "(.*)"\n'
    return re.sub(scorers_name_and_title, rf'    name = "{name}"\n    title = "\1 ({name})"\n', code)


def _settings_and_text_files(task: str, study_folder: Path) -> dict[str, str]:
    """Copy settings.toml and each language's text, with the study folder's values in place of ours."""
    changes_by_file = {}
    edited_settings = study_folder / "conditions" / task / "settings.toml"
    if edited_settings.is_file():
        changes_by_file["settings.toml"] = read_toml(edited_settings)
    for path in (study_folder / "conditions" / "language").glob("[!.]*.toml"):
        strings = read_toml(path).get(task)
        if isinstance(strings, Mapping):
            changes_by_file[path.name] = strings

    shipped = {path.name: path.read_text(encoding="utf-8") for path in task_folder(task).glob("*.toml")}
    files = {}
    for file_name in sorted(shipped.keys() | changes_by_file.keys()):
        document = tomlkit.parse(shipped.get(file_name, ""))
        _change_values(document, changes_by_file.get(file_name, {}))
        files[file_name] = tomlkit.dumps(document)
    return files


def _change_values(table: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    """Set only the values that differ, so that the table keeps its comments and layout."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(table.get(key), MutableMapping):
            _change_values(table[key], value)
        elif table.get(key) != value:
            table[key] = value
