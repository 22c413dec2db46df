"""Following the manual's pages as a reader would."""

import os
import re
import shlex
from pathlib import Path

from tests.helpers import ROOT

DOCS = ROOT / "docs"
BLOCK = re.compile(r"(?:<!-- (?P<note>[^\n]*) -->\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)


def page(name):
    (path,) = DOCS.rglob(f"{name}.md")
    return path


def run_lines(lines, cli):
    """Return all that the commands printed."""
    printed = ""
    for line in lines.splitlines():
        program, *arguments = shlex.split(line.removeprefix("$"), comments=True)
        if program == "numbooth":
            status, said = cli(*arguments)
            assert status == 0, (line, said)
            printed += cli.stdout + said
        elif program == "cd":
            os.chdir(arguments[0])
    return printed


def without_figures(text):
    """Another seed, machine or system gives other numbers, and perhaps backslashes."""
    return " ".join(re.sub(r"[-−]?\d*\.?\d+", "0", text).replace("\\", "/").split())


def assert_printed(shown, printed):
    for line in shown.splitlines():
        assert without_figures(line) in without_figures(printed), printed


def shown_result(name):
    """The first output that a page shows."""
    return next(one["text"] for one in BLOCK.finditer(page(name).read_text("utf-8")) if one["note"] == "printed")


def follow(path, cli):
    """Save a page's files, run its commands and its Python, and compare what they print with what it shows."""
    printed = ""
    for block in BLOCK.finditer(path.read_text(encoding="utf-8")):
        note = block["note"] or ""
        if note.startswith("save as: "):
            file = Path(note.removeprefix("save as: "))
            file.parent.mkdir(exist_ok=True)
            file.write_text(block["text"], encoding="utf-8")
        elif note == "printed":
            assert_printed(block["text"], printed)
        elif block["language"] == "sh":
            printed = run_lines(block["text"], cli)
        elif block["language"] == "python":
            exec(block["text"], {})
