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

from conditions.errors import NumboothError, TaskMistake, cause_of

T = TypeVar("T")

# The modules of ours that a task may import. Later releases keep them; docs/reference/task-code.md lists them.
MAY_IMPORT = (
    "conditions.columns",
    "conditions.config.wording",
    "conditions.errors",
    "conditions.keys",
    "conditions.listing",
    "conditions.marks",
    "conditions.ordering",
    "conditions.seeds",
    "conditions.settings",
    "conditions.speech.sounds",
    "conditions.tables",
    "conditions.trial",
    "analysis.guessing",
    "analysis.runs",
    "analysis.scorer",
    "analysis.scoring.diffusion",
    "analysis.scoring.fits",
    "analysis.scoring.sequences",
    "analysis.summary",
    "experiments.phases",
    "experiments.task",
    "experiments.booth.booth",
    "experiments.booth.card",
    "experiments.booth.layout",
    "experiments.booth.model_input",
    "experiments.booth.screens",
    "experiments.booth.triggers",
)
_OUR_PACKAGES = ("analysis", "conditions", "experiments")
# These read keys, play sounds or open windows, and so would get in the booth's way.
_FOR_THE_BOOTH_ALONE = (
    "psychopy.event",
    "psychopy.gui",
    "psychopy.hardware",
    "psychopy.iohub",
    "psychopy.sound",
    "psychopy.visual.Window",
    "psychopy.visual.window",
    "psychtoolbox",
    "pyglet",
)
_NEEDS_A_DISPLAY = "psychopy.visual"
_PACKAGE_PREFIX = "numbooth_lab_task_"  # A lab's task is imported as a package whose name begins so.
_TASK_NAME = re.compile(r"[a-z][a-z0-9]{0,19}")


def valid_task_name(name: str) -> str:
    """Return the name of a lab's task as it was given, or refuse it."""
    if name in ("common", "handout"):
        raise NumboothError(f"A task cannot be called '{name}', which names some of the text that all tasks share.")
    if not _TASK_NAME.fullmatch(name):
        raise NumboothError(
            f"A task cannot be called '{name}'. File names and BIDS need up to 20 lower-case letters and digits, "
            "beginning with a letter."
        )
    return name


def code_sha256(folder: Path) -> str:
    """Return one checksum of all the Python files in a task's folder, whatever their line ends."""
    sources = [code.replace(b"\r\n", b"\n") for code in _read_sources(folder).values()]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


def _read_sources(folder: Path) -> dict[Path, bytes]:
    """Read each Python file of a task, except hidden ones."""
    try:
        return {path: path.read_bytes() for path in sorted(folder.rglob("[!.]*.py"))}
    except OSError as error:
        raise NumboothError(f"{error.filename} cannot be read: {cause_of(error)}.") from None


def load_declared(path: Path, name: str, kind: type[T]) -> T:
    """Run one of a task's files, and return what it declares under `name`, which must be an instance of `kind`."""
    folder = path.parent.resolve()
    valid_task_name(path.parent.name)
    if not path.is_file():
        raise NumboothError(f"{path} is missing, and a task needs it for its {name}.")
    package = _register_as_package(folder)
    with _without_cached_bytecode(), mistakes_named():
        module = importlib.import_module(f"{package}.{path.stem}")
        declared = getattr(module, name, None)
    if not isinstance(declared, kind):
        raise NumboothError(f"{place_of_assignment(path, name)}: the file must set {name} to a {kind.__name__}.")
    return declared


def _register_as_package(folder: Path) -> str:
    """Check the imports in a task's folder, make the folder importable as a package, and return the package's name."""
    # Edited code gets a package of its own, so that a notebook never goes on scoring with the old code.
    folder_and_code = bytes(folder) + code_sha256(folder).encode("ascii")
    package = _PACKAGE_PREFIX + hashlib.sha256(folder_and_code).hexdigest()[:16]
    if package not in sys.modules:
        for path, code in _read_sources(folder).items():
            _check_imports(path, code)
        spec = ModuleSpec(package, loader=None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[package] = module_from_spec(spec)
        importlib.invalidate_caches()
    return package


@contextlib.contextmanager
def _without_cached_bytecode() -> Iterator[None]:
    """Write no .pyc files, which would hide an edit that keeps a file's length and comes within a second."""
    earlier_value = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = earlier_value


def _check_imports(path: Path, code: bytes) -> None:
    """Refuse a file that is not valid Python, or that imports something which a task may not."""
    try:
        tree = ast.parse(code, path)
    except (SyntaxError, ValueError) as error:
        line_number = getattr(error, "lineno", None) or 1
        raise NumboothError(f"{path}, line {line_number}: {error.args[0]}.") from None
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in ast.walk(tree):
        for module in _modules_imported_by(node):
            assert isinstance(node, ast.stmt)
            is_in_function = any(function.lineno <= node.lineno <= (function.end_lineno or 0) for function in functions)
            _check_import(module, path, node.lineno, is_in_function)


def _modules_imported_by(node: ast.AST) -> list[str]:
    """List what a statement imports, apart from the task's own files."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.level == 0 and node.module not in MAY_IMPORT:
        # What is imported may itself be an allowed module, as in `from conditions import seeds`.
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def is_within(module: str, package: str) -> bool:
    """Say whether a dotted name is a package, or something inside it."""
    return module == package or module.startswith(f"{package}.")


def _check_import(module: str, path: Path, line_number: int, is_in_function: bool) -> None:
    where = f"{path}, line {line_number}"
    package = module.partition(".")[0]
    for forbidden in _FOR_THE_BOOTH_ALONE:
        if is_within(module, forbidden):
            raise NumboothError(
                f"{where}: the booth owns the window, the keys and the sound, so a task cannot import {forbidden}."
            )
    if is_within(module, _NEEDS_A_DISPLAY) and not is_in_function:
        raise NumboothError(
            f"{where}: {_NEEDS_A_DISPLAY} needs a display, and simulating and analysing have none. Import it inside "
            "the function that you give to PsychoPyStimulus."
        )
    if package in _OUR_PACKAGES and module not in MAY_IMPORT:
        raise NumboothError(f"{where}: {module} is internal. A task may import from {', '.join(MAY_IMPORT)}.")
    if (path.parent / f"{package}.py").is_file() and package not in sys.stdlib_module_names:
        raise NumboothError(f"{where}: the task's own files are imported with a dot, as `from .{package} import`.")


def is_lab_code(thing: object) -> bool:
    """Say whether a function, class or instance comes from a lab's own task."""
    return str(getattr(thing, "__module__", "")).startswith(_PACKAGE_PREFIX)


def place_of_assignment(path: Path, name: str) -> str:
    """Return "FILE, line N" for the line on which a file sets a name, or for its last line if it never does."""
    assignment = re.compile(rf"\s*{name}\s*[:=]".encode())
    lines = path.read_bytes().splitlines()
    for number, line in enumerate(lines, start=1):
        if assignment.match(line):
            return f"{path.resolve()}, line {number}"
    return f"{path.resolve()}, line {len(lines)}"


def defined_at(thing: Any, attribute: str | None = None) -> str:
    """Return "FILE, line N" for a function or class, or for the line in it that sets or defines an attribute."""
    lines, first_number = inspect.getsourcelines(thing)
    file = inspect.getsourcefile(thing)
    if attribute:
        for number, line in enumerate(lines, start=first_number):
            if re.match(rf"\s*(def )?{attribute}\b", line):
                return f"{file}, line {number}"
    return f"{file}, line {first_number}"


def locate_mistake(error: BaseException, suspect: object = None) -> str | None:
    """Word an error with the file and line of the lab's code that caused it.

    If none of the lab's code is in the traceback, the place is that of `suspect`, where that is a lab's function or
    class. The result is None if the error is not the lab's, or is an ordinary refusal of some input.
    """
    if isinstance(error, NumboothError) and not isinstance(error, TaskMistake):
        return None
    place = _innermost_place_in_lab_code(error)
    if place is None and is_lab_code(suspect) and (inspect.isroutine(suspect) or inspect.isclass(suspect)):
        place = defined_at(suspect)
    if place is None:
        return None
    if isinstance(error, TaskMistake):
        return f"{place}: {error}"
    message = " ".join(str(error).split()).rstrip(".")
    return f"{place}: {type(error).__name__}: {message}."


def _innermost_place_in_lab_code(error: BaseException) -> str | None:
    place = None
    for frame, line_number in traceback.walk_tb(error.__traceback__):
        module_name = frame.f_globals.get("__name__", "")
        file = frame.f_code.co_filename
        # Generated code, such as the __init__ of a lab's dataclass, has the lab's module but no file.
        if module_name.startswith(_PACKAGE_PREFIX) and file.endswith(".py"):
            place = f"{file}, line {line_number}"
    return place


@contextlib.contextmanager
def mistakes_named(suspect: object = None) -> Iterator[None]:
    """Turn an error from a lab's code inside the block into a refusal that names the file and line.

    `suspect` is the function whose result the block uses. It is named when that result makes our own code fail.
    """
    try:
        yield
    except Exception as error:
        message = locate_mistake(error, suspect)
        if message:
            raise NumboothError(message) from error
        raise
