"""Reading our files with the standard library alone, and running tasks on the virtual display."""

import csv
import json
import math
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from conditions.registry import SCRIPTS
from conditions.settings import load_settings
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.session import simulation
from experiments.session.request import Request, prepare
from experiments.session.runner import perform
from experiments.task import load_task

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("analysis", "conditions", "experiments")
TASKS = tuple(name for name in SCRIPTS if name != "rest")  # Those that take answers.


# `numbooth`, with a booth check that spends little time on each task's frames.
BRIEF_CHECK = (
    sys.executable,
    "-c",
    "from experiments.operator_screens import booth_probes; booth_probes.LOAD_S = 0.2\n"
    "from experiments.cli import main; main()",
)


def tries(quick, thorough):
    """How many cases a property test takes."""
    return thorough if os.environ.get("NUMBOOTH_THOROUGH") else quick


def copy_project(to):
    for name in (*PACKAGES, "installing"):
        shutil.copytree(ROOT / name, to / name)
    for name in ("pyproject.toml", "requirements.txt", "run.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, to)
    return to


def commit_all(folder):
    """Make a folder a git repository, and return its one commit."""
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m test"):
        call("git", *step.split(), cwd=folder)
    return call("git", "rev-parse", "HEAD", cwd=folder).strip()


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_valid_bids(folder):
    validator = [sys.executable, "-c", "from bids_validator_deno import cli; cli()"]
    command = [*validator, folder, "--format", "json", "--max-rows", "-1"]
    checked = subprocess.run(command, capture_output=True, check=False)
    assert [issue for issue in json.loads(checked.stdout)["issues"]["issues"] if issue["severity"] == "error"] == []
    assert checked.returncode == 0


def blocks(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def copy_runs(cohort, tasks, to="data"):
    others = [f"*_task-{task}_*" for task in TASKS if task not in tasks]
    shutil.copytree(cohort, to, ignore=shutil.ignore_patterns(*others))


def read_csv(path, delimiter=","):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def write_csv(path, rows, delimiter=",", encoding="utf-8"):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


def only(folder, pattern):
    (path,) = Path(folder).rglob(pattern)
    return path


def trials(folder="data", which=""):
    return read_csv(only(folder, f"sub-*{which}_*trials.csv"))


def events(folder="data", which=""):
    return read_csv(only(folder, f"sub-*{which}_*events.csv"))


def meta(folder="data", which=""):
    return json.loads(only(folder, f"sub-*{which}_*meta.json").read_text(encoding="utf-8"))


def saved_count(folder="data", which=""):
    return sum(max(0, path.read_bytes().count(b"\n") - 1) for path in Path(folder).rglob(f"sub-*{which}_*trials.csv"))


def settings(task, protocol="standard", **overrides):
    return load_settings(load_task(task).settings, task, protocol, overrides)


def sets(**overrides):
    """As command-line arguments."""
    return [part for name, value in overrides.items() for part in ("--set", f"{name}={json.dumps(value)}")]


def simulate(task, out="data", count=1, sessions=1, seed=1, protocol=None, **overrides):
    request = Request("", Path(out), protocol=protocol, seed=seed, overrides=overrides)
    return [outcome.files for outcome in simulation.simulate(load_task(task), request, count, sessions)]


def play(task, responder=None, *, station=None, participant="P1", out="data", overrides=None, **request):
    """One run through the real script, answered by `responder` or by the task's own model."""
    request = Request(participant, Path(out), overrides=overrides or {}, simulated=True, **request)
    prepared = prepare(
        load_task(task, request.study_folder), request if request.resume or request.seed else replace(request, seed=1)
    )
    Path(out).mkdir(parents=True, exist_ok=True)
    is_watched, station = station is not None, station or virtual_station()
    simulation.seat_model(station, prepared, 1)
    if responder:
        station.model.responder = responder
    return perform(prepared, station, with_results=is_watched)


def stop_after(station, count, out="data"):
    """Press Escape as soon as this many rows are on disk."""
    flip = station.display.flip

    def watched(*arguments):
        station.listener.stop_asked |= saved_count(out) >= count
        return flip(*arguments)

    station.display.flip = watched
    return station


class SteppingDisplay(VirtualDisplay):
    """Shows every frame, as a real display does, and keeps what it showed. `on_flip` can stall or meddle."""

    def __init__(self, hz=60, on_flip=None):
        super().__init__(hz)
        self.frames, self.on_flip = [], on_flip

    def skip(self, frames):
        return 0

    def flip(self, picture, time_left=1.0):
        if self.on_flip:
            self.on_flip(self, picture)
        self.frames.append((super().flip(picture), picture, time_left))
        return self.time_s


class VirtualPort:
    pulse_s = rest_s = 0.01

    def __init__(self, display, lost_at_s=math.inf):
        self.writes, self._display, self._lost_at_s = [], display, lost_at_s

    def send(self, code, age_s):
        if self._display.now() >= self._lost_at_s:
            raise OSError("unplugged")
        self.writes.append((self._display.now(), code))

    def clear(self):
        self.send(0, 0)

    def close(self):
        self.clear()
