"""Reading TOML into validated models, with errors that name the setting."""

import functools
import io
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from conditions.config import toml_slips
from conditions.errors import NumboothError, did_you_mean
from conditions.tables.decoding import decode, read_bytes

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SHIPPED = Path(__file__).parents[1]  # The conditions folder that comes with Numbooth.
TEMPLATES = Path(__file__).parent / "templates"
MAX_FILE_MB = 1
MAX_DEPTH = 20  # Of tables and lists inside one another.


class Model(BaseModel):
    """The base class of whatever a TOML file describes. It cannot be changed, and it refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


M = TypeVar("M", bound=Model)


def read_toml(path: Path) -> Mapping[str, Any]:
    """Read a TOML file in any encoding and with any line ends. The result is cached, so do not change it."""
    text = decode(read_bytes(path, MAX_FILE_MB))[0]
    text = io.StringIO(text, newline=None).read()  # This turns every kind of line end into \n.
    try:
        return _parse(text)
    except NumboothError as error:
        raise NumboothError(f"{path} is not valid TOML. {error}") from None


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> Mapping[str, Any]:
    try:
        table: Mapping[str, Any] = tomllib.loads(text)
        is_too_deep = _depth(table) > MAX_DEPTH
    except RecursionError:
        is_too_deep = True
    except ValueError as error:
        raise NumboothError(toml_slips.explain_error(text, str(error), is_valid=_is_valid)) from None
    if is_too_deep:
        raise NumboothError(f"Its tables or lists are nested more than {MAX_DEPTH} deep. Look for stray brackets.")
    path_slip = toml_slips.explain_escaped_path(text)
    if path_slip:
        raise NumboothError(path_slip)
    return table


def _depth(value: object) -> int:
    """Count the levels of tables and lists in a value. A number or a text has none."""
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return 0
    return 1 + max(map(_depth, value), default=0)


def _is_valid(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def path_from(text: str, *folders: Path) -> Path:
    """Return the path that a file names, counted from the first of these folders in which it exists.

    If it exists in none, it counts from the first folder. `~` is the home folder.
    """
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib's raises for an unknown user.
    for folder in folders:
        if (folder / path).exists():
            return folder / path
    return folders[0] / path


def parse_value(text: str) -> Any:
    """Read a value that was typed on a command line: as TOML if it is valid TOML, and otherwise as plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay tables over one another. The later table wins key by key, also in the tables inside them."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
                result[key] = merged(result[key], value)
            else:
                result[key] = value
    return result


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Replace the tables inside a table with dotted keys, so that {"look": {"font": x}} becomes {"look.font": x}."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def validated(model: type[M], values: Mapping[str, Any], source: str) -> M:
    """Build a model from a table's values, or refuse them for their first fault.

    `source` says where the values came from, for the message: a path, or words such as "the ospan settings".
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = error.errors()

    # A misspelt key also shows up as a missing one. The misspelling is the cause, so it is named first.
    unknown_keys = [fault for fault in faults if fault["type"] == "extra_forbidden"]
    fault = unknown_keys[0] if unknown_keys else faults[0]
    name = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if unknown_keys:
        hint = did_you_mean(str(fault["loc"][-1]), _setting_names(model))
        raise NumboothError(f"There is no setting '{name}' in {source}. {hint}")
    if not values:
        raise NumboothError(f"{source} is empty, and needs at least '{name}'. Was it saved?")
    if fault["type"] == "missing":
        raise NumboothError(f"The setting '{name}' is missing from {source}.")

    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not name:  # The fault lies between settings, such as two keys that are the same.
        raise NumboothError(f"In {source}, {message}.")
    raise NumboothError(f"In {source}, '{name}' cannot be {fault['input']!r}: {message}.")


def _setting_names(annotation: Any) -> list[str]:
    """List the fields of every model that a type is or contains, as `dict[str, Step]` contains `Step`."""
    inner_types = list(get_args(annotation))
    names: list[str] = []
    if not inner_types and isinstance(annotation, type) and issubclass(annotation, Model):
        names = list(annotation.model_fields)
        inner_types = [field.annotation for field in annotation.model_fields.values()]
    for inner_type in inner_types:
        names += _setting_names(inner_type)
    return names
