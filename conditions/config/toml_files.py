"""Reading TOML into validated models, with errors that name the setting."""

import functools
import io
import os
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from conditions.config import toml_slips
from conditions.errors import NumboothError, nearest
from conditions.tables.decoding import decode, read_bytes

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SHIPPED = Path(__file__).parents[1]  # The conditions folder.
MAX_FILE_MB = 1
MAX_DEPTH = 20
TEMPLATES = Path(__file__).parent / "templates"


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


M = TypeVar("M", bound=Model)


def read_toml(path: Path) -> Mapping[str, Any]:
    text = decode(read_bytes(path, MAX_FILE_MB))[0]
    try:
        return _parse(io.StringIO(text, newline=None).read())
    except NumboothError as error:
        raise NumboothError(f"{path} is not valid TOML. {error}") from None


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> Mapping[str, Any]:
    try:
        parsed: Mapping[str, Any] = tomllib.loads(text)
        is_too_deep = _depth(parsed) > MAX_DEPTH
    except RecursionError:
        is_too_deep = True
    except ValueError as error:
        raise NumboothError(toml_slips.explained(text, str(error), is_valid=_is_valid)) from None
    if is_too_deep:
        raise NumboothError(f"Its tables or lists are nested more than {MAX_DEPTH} deep. Look for stray brackets.")
    if slip := toml_slips.escaped_path(text):
        raise NumboothError(slip)
    return parsed


def _depth(value: object) -> int:
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, inner), default=0) if isinstance(inner, Collection) and not isinstance(inner, str) else 0


def _is_valid(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def path_from(text: str, *folders: Path) -> Path:
    """A path that a file names, counted from the first of these folders that has it. `~` is the home folder."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises for an unknown user.
    return next((folder / path for folder in folders if (folder / path).exists()), folders[0] / path)


def parse_value(text: str) -> Any:
    """A value typed on a command line: TOML where it is, else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Tables laid over one another, the later winning key by key."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_tables else value
    return result


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def validated(model: type[M], values: Mapping[str, Any], source: str) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    name = ".".join(part for part in fault["loc"] if isinstance(part, str))
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "extra_forbidden":
        hint = nearest(str(fault["loc"][-1]), _field_names(model))
        raise NumboothError(f"There is no setting '{name}' in {source}. {hint}")
    if not values:
        raise NumboothError(f"{source} is empty, and needs at least '{name}'. Was it saved?")
    if fault["type"] == "missing":
        raise NumboothError(f"The setting '{name}' is missing from {source}.")
    if not name:
        raise NumboothError(f"In {source}, {message}.")
    raise NumboothError(f"In {source}, '{name}' cannot be {fault['input']!r}: {message}.")


def _field_names(annotation: Any) -> list[str]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, Model):
        fields = annotation.model_fields
        return [*fields, *(name for field in fields.values() for name in _field_names(field.annotation))]
    return [name for inner in get_args(annotation) for name in _field_names(inner)]
