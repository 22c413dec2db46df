"""The release's commands, flags and Python names are all still there."""

import inspect
import json

from typer.main import get_group

import analysis
from experiments.cli import app
from tests.release.frozen import RELEASE

THEN = json.loads((RELEASE / "interface.json").read_bytes())


def test_commands_keep_their_flags_and_need_no_new_ones():
    for name, flags in THEN["commands"].items():
        options = [one for one in get_group(app).commands[name].params if one.opts[0].startswith("--")]
        assert set(flags) <= {flag for one in options for flag in (*one.opts, *one.secondary_opts)}, name
        assert {one.opts[0] for one in options if one.required} <= set(flags), name


def test_functions_keep_their_arguments_in_order_and_need_no_new_ones():
    for name, arguments in THEN["functions"].items():
        now = list(inspect.signature(getattr(analysis, name)).parameters.values())
        assert [one.name for one in now[: len(arguments)]] == arguments
        assert all(one.default is not one.empty for one in now[len(arguments) :])
    assert set(THEN["analysis"]) <= set(dir(analysis))
    assert set(THEN["Results"]) <= set(dir(analysis.Results))
