"""Loading a lab's own task from its study folder, and pointing to the mistakes in it."""

import ast
import contextlib
import hashlib
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, TypeVar

from conditions.errors import NumboothError, TaskMistake, reason

T = TypeVar("T")

# The modules of ours that a task may import. They keep working in later releases; docs/own-task.md lists them.
MAY_IMPORT = (
    "conditions.columns",
    "conditions.errors",
    "conditions.keys",
    "conditions.listing",
    "conditions.marks",
    "conditions.seeds",
    "conditions.settings",
    "conditions.speech.sounds",
    "conditions.tables",
    "conditions.trial",
    "analysis.runs",
    "analysis.scorer",
    "analysis.summary",
    "experiments.task",
    "experiments.booth.booth",
    "experiments.booth.card",
    "experiments.booth.layout",
    "experiments.booth.model_input",
    "experiments.booth.screens",
    "experiments.booth.triggers",
)
_OURS = ("analysis", "conditions", "experiments")
_THE_BOOTHS = ("psychopy", "psychtoolbox", "pyglet")
_PACKAGE = "numbooth_lab_task_"
_NAME = re.compile(r"[a-z][a-z0-9]{0,19}")


def valid_task_name(name: str) -> str:
    if name in ("common", "handout"):
        raise NumboothError(f"A task cannot be called '{name}', which names some of the text that all tasks share.")
    if not _NAME.fullmatch(name):
        raise NumboothError(
            f"A task cannot be called '{name}'. File names and BIDS need up to 20 lower-case letters and digits, "
            "beginning with a letter."
        )
    return name


def _sources(folder: Path) -> dict[Path, bytes]:
    try:
        return {path: path.read_bytes() for path in sorted(folder.rglob("[!.]*.py"))}
    except OSError as error:
        raise NumboothError(f"{error.filename} cannot be read: {reason(error)}.") from None


def code_sha256(folder: Path) -> str:
    """Of all the task's Python files, whatever their line ends."""
    return hashlib.sha256(b"\0".join(code.replace(b"\r\n", b"\n") for code in _sources(folder).values())).hexdigest()


def load_declared(path: Path, name: str, kind: type[T]) -> T:
    """Run one of a task's files, and return what it declares under this name."""
    folder = path.parent.resolve()
    valid_task_name(path.parent.name)
    if not path.is_file():
        raise NumboothError(f"{path} is missing, and a task needs it for its {name}.")
    # Edited code gets a package of its own, so that a notebook never goes on scoring with the old.
    package = _PACKAGE + hashlib.sha256(bytes(folder) + code_sha256(folder).encode("ascii")).hexdigest()[:16]
    if package not in sys.modules:
        for source, code in _sources(folder).items():
            _check_imports(source, code)
        spec = ModuleSpec(package, loader=None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = module_from_spec(spec)
        importlib.invalidate_caches()
    # Cached bytecode would hide an edit that keeps a file's length and comes within a second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with mistakes_named():
            declared = getattr(importlib.import_module(f"{package}.{path.stem}"), name, None)
    finally:
        sys.dont_write_bytecode = before
    if not isinstance(declared, kind):
        raise NumboothError(f"{place_of(path, name)}: the file must set {name} to a {kind.__name__}.")
    return declared


def place_of(path: Path, name: str) -> str:
    """The file, and the line where it sets a name or else its last."""
    lines = path.read_bytes().splitlines()
    setting = (at for at, line in enumerate(lines, 1) if re.match(rb"\s*%b\s*[:=]" % name.encode("utf-8"), line))
    return f"{path.resolve()}, line {next(setting, len(lines))}"


def _check_imports(path: Path, code: bytes) -> None:
    try:
        tree = ast.parse(code, path)
    except (SyntaxError, ValueError) as error:
        raise NumboothError(f"{path}, line {getattr(error, 'lineno', None) or 1}: {error.args[0]}.") from None
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level and node.module not in MAY_IMPORT:
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        for module in modules:
            where, top = f"{path}, line {getattr(node, 'lineno', 1)}", module.partition(".")[0]
            if top in _THE_BOOTHS:
                raise NumboothError(f"{where}: the booth owns the window and the keys, so a task cannot import {top}.")
            if top in _OURS and module not in MAY_IMPORT:
                raise NumboothError(f"{where}: {module} is internal. A task may import from {', '.join(MAY_IMPORT)}.")
            if (path.parent / f"{top}.py").is_file() and top not in sys.stdlib_module_names:
                raise NumboothError(f"{where}: the task's own files are imported with a dot, as `from .{top} import`.")


def is_labs(thing: object) -> bool:
    """Whether a function, class or instance comes from a lab's own task."""
    return str(getattr(thing, "__module__", "")).startswith(_PACKAGE)


def defined_at(thing: Any, attribute: str | None = None) -> str:
    """The file and line of a function or class, or of the line in it that sets or defines an attribute."""
    lines, first = inspect.getsourcelines(thing)
    setting = (at for at, line in enumerate(lines) if attribute and re.match(rf"\s*(def )?{attribute}\b", line))
    return f"{inspect.getsourcefile(thing)}, line {first + next(setting, 0)}"


def located(error: BaseException, suspect: object = None) -> str | None:
    """The error with the line of a lab's code that caused it, or else that of `suspect`. None if it is not theirs."""
    if isinstance(error, NumboothError) and not isinstance(error, TaskMistake):
        return None
    frames = traceback.walk_tb(error.__traceback__)
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in frames
        if frame.f_globals.get("__name__", "").startswith(_PACKAGE) and frame.f_code.co_filename.endswith(".py")
    ]
    if not places and is_labs(suspect) and (inspect.isroutine(suspect) or inspect.isclass(suspect)):
        places = [defined_at(suspect)]
    if not places:
        return None
    if isinstance(error, TaskMistake):
        return f"{places[-1]}: {error}"
    return f"{places[-1]}: {type(error).__name__}: {' '.join(str(error).split()).rstrip('.')}."


@contextlib.contextmanager
def mistakes_named(suspect: object = None) -> Iterator[None]:
    """Turn an error from a lab's code into a message. `suspect` is the function whose result is in use."""
    try:
        yield
    except Exception as error:
        if message := located(error, suspect):
            raise NumboothError(message) from error
        raise
