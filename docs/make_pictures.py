"""Screenshots of the tasks, as a real PsychoPy window draws them on Xvfb. A model participant gives the answers.

python -m docs.make_pictures                         renews the manual's pictures
python -m docs.make_pictures DIR 3840x2160 de        saves every different screen of every protocol, to look at
"""

import contextlib
import math
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from PIL import Image

from conditions.config.booth_file import BoothFile
from conditions.settings import load_look, protocol_names
from experiments.booth.adapters.opening import open_window
from experiments.booth.screens import Element
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.operator_screens.qt import application, table_html
from experiments.operator_screens.start_options import StartOptions
from experiments.operator_screens.start_screen import HEADING_BY_EXIT_STATUS, StartScreen
from experiments.visits.outcomes import visit_table
from tests.helpers import TASKS, call, edit, play, read_csv
from tests.rig import Rig, xvfb
from tests.sound_card import SPEECH, sound_card
from tests.voices import NOISE_RMS, RATE_HZ, at_usual_level, room

DOCS = Path(__file__).resolve().parent
SIZE = (1280, 960)
GAP_PX = 8
# The protocol to show, and which of its stimuli.
SHOWN = {
    "nback": ("dual", 4),
    "subitizing": ("standard", 6),
    "relational": ("standard", 10),
    "ospan": ("standard", 6),
    "fluency": ("standard", 9),
}
Picture = Sequence[Element]


class Recording(VirtualDisplay):
    def __init__(self, aspect: float) -> None:
        super().__init__()
        self.aspect, self.shown = aspect, dict[float, Picture]()

    def flip(self, picture: Any, time_left: float = 1.0) -> float:
        self.shown[round(super().flip(picture), 4)] = picture
        return self.time_s


@dataclass(frozen=True)
class Screens:
    every: list[Picture]
    stimuli: list[Picture]  # Each as it was last seen, with whatever had been entered.


def screens_of(task: str, protocol: str, language: str, aspect: float) -> Screens:
    display = Recording(aspect)
    with tempfile.TemporaryDirectory() as out:
        outcome = play(task, station=virtual_station(display), out=out, protocol=protocol, language=language)
        stimuli = [event for event in read_csv(outcome.files.events) if event["event"] == "stimulus"]
    ends_s = [float(event["onset_s"]) + float(event["duration_s"]) - 0.005 for event in stimuli]
    last_seen = [display.shown[max(time_s for time_s in display.shown if time_s < end_s)] for end_s in ends_s]
    return Screens(list(display.shown.values()), last_seen)


def kind_of(picture: Picture) -> frozenset[tuple[str, str]]:
    """Screens that differ only in their numbers, letters or dots are of one kind."""

    def words(element: Element) -> str:
        return " ".join(re.findall(r"\w[^\W\dA-Z]+", getattr(element, "text", "") + getattr(element, "label", "")))

    return frozenset((type(getattr(element, "drawing", element)).__name__, words(element)) for element in picture)


@contextlib.contextmanager
def camera(size: str) -> Iterator[tuple[float, Callable[[Picture], Image.Image]]]:
    """The window's aspect, and a function that draws a picture there and reads the screen back."""
    with xvfb(size) as name:
        os.environ["DISPLAY"] = name
        display, rig = open_window(BoothFile(), load_look(), attended=False)[0], Rig(name, DOCS)

        def shoot(picture: Picture) -> Image.Image:
            if not display.fits(picture):
                sys.exit(f"This does not fit a window of {size}: {picture}")
            for _ in range(2):  # The first flip may not have reached the X server when we look.
                display.flip(display.build(picture))
            return rig.picture()

        yield display.aspect, shoot
        display.close()


def save_grid(images: Sequence[Image.Image], across: int, width_px: int, path: Path) -> None:
    height_px = width_px * SIZE[1] // SIZE[0]
    size = (across * (width_px + GAP_PX) - GAP_PX, math.ceil(len(images) / across) * (height_px + GAP_PX) - GAP_PX)
    sheet = Image.new("RGB", size, "white")
    for at, image in enumerate(images):
        row, column = divmod(at, across)
        small = image.resize((width_px, height_px), Image.Resampling.LANCZOS)
        sheet.paste(small, (column * (width_px + GAP_PX), row * (height_px + GAP_PX)))
    sheet.quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def renew_the_manual() -> None:
    trials = []
    with camera(f"{SIZE[0]}x{SIZE[1]}") as (aspect, shoot):
        for task in TASKS:
            protocol, which = SHOWN.get(task, ("standard", 7))
            screens = screens_of(task, protocol, "en", aspect)
            trials.append(shoot(screens.stimuli[which]))
            results = max(screens.every[-3:], key=len)
            save_grid([trials[-1], shoot(results)], 2, 640, DOCS / "tasks" / f"{task}.png")
        rest = screens_of("rest", "demo", "en", aspect)
        closing = next(one for one in rest.every if ("Text", "Eyes closed") in kind_of(one))
        save_grid([shoot(closing), shoot(rest.stimuli[0])], 2, 640, DOCS / "tasks" / "rest.png")
        trials.append(shoot(closing))
    save_grid(trials, 7, 222, DOCS / "tasks.png")
    save_the_review()
    save_the_report()
    save_the_start_screen()


def save_the_review() -> None:
    """A model participant's answer, with the shipped synthetic word in place of its buzz."""
    with xvfb("1000x720") as name, tempfile.TemporaryDirectory() as folder:
        overrides = {"trials_per_value": 1, "practice_trials": 0, "experimenter_types": False}
        files = play("subitizing", out=Path(folder) / "data", protocol="spoken", overrides=overrides).files
        row = read_csv(files.trials)[0]
        word = at_usual_level(*soundfile.read(SPEECH / "en" / f"{row['value']}.wav"))
        onset_ms = float(row["recording_lead_ms"]) + float(row["rt_ms"])
        samples = room(np.random.default_rng(1), onset_ms / 1000 + 1.5, (onset_ms, word), noise_rms=NOISE_RMS / 3)
        soundfile.write(files.recording(1, segment=1), samples, RATE_HZ)
        with sound_card(folder) as card, contextlib.closing(Rig(name, folder)) as rig:
            rig.start("review", "data", **card.environment)
            rig.until(lambda: rig.window_titled("Review"), poll_s=0.1)
            time.sleep(1)
            rig.picture().quantize(dither=Image.Dither.NONE).save(DOCS / "review.png", optimize=True)


def numbooth(*arguments: object, folder: str) -> None:
    call(sys.executable, "-m", "experiments", *arguments, cwd=folder)


def save_the_report() -> None:
    """The top of the first study's report, as Chromium shows it."""
    with tempfile.TemporaryDirectory() as folder:
        numbooth("init", ".", "--template", "experiment", folder=folder)
        edit(Path(folder, "study.toml"), '["size", "is_true"]', '["size"]')  # So that the plots fit the picture.
        numbooth("study", "study.toml", "--simulate", 24, folder=folder)
        numbooth("analyze", "simulated-data", "--out", "results", folder=folder)
        picture = Path(folder, "report.png")
        options = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
        options += " --disable-sync --hide-scrollbars --window-size=900,1180"
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options += " --no-sandbox"
        report = Path(folder, "results", "report.html").as_uri()
        call("chromium", *options.split(), f"--user-data-dir={folder}/browser", f"--screenshot={picture}", report)
        Image.open(picture).convert("RGB").quantize(dither=Image.Dither.NONE).save(DOCS / "report.png", optimize=True)


def save_the_start_screen() -> None:
    """The start screen after a simulated visit."""
    with xvfb("1280x720") as name, tempfile.TemporaryDirectory() as folder:
        os.environ["DISPLAY"] = name
        numbooth("init", ".", "--template", "check", folder=folder)
        numbooth("study", "study.toml", "--simulate", 1, "--out", "data", folder=folder)
        for path in Path(folder).rglob("*_meta.json"):  # The visit's table leaves simulated runs out.
            edit(path, '"simulated": true', '"simulated": false')
        app = application("")
        options = StartOptions(Path(folder))
        screen = StartScreen(options)
        screen.show()
        screen.participant.setText("sim001")
        table = visit_table(options.study, options.data_folder, "sim001", 1)
        screen._show_message(HEADING_BY_EXIT_STATUS[0], table_html(replace(table, note="")))
        for _ in range(20):  # The booth's status fills in after a moment.
            app.processEvents()
            time.sleep(0.1)
        screen.grab().save(str(DOCS / "start-screen.png"))


def save_every_screen(folder: Path, size: str, language: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    seen = set()
    with camera(size) as (aspect, shoot):
        for task in TASKS:
            for protocol in protocol_names(task):
                for picture in screens_of(task, protocol, language, aspect).every:
                    if (kind := (task, kind_of(picture))) not in seen:
                        seen.add(kind)
                        shoot(picture).save(folder / f"{len(seen):03d}-{task}-{protocol}.png", compress_level=1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        save_every_screen(Path(sys.argv[1]), *sys.argv[2:])
    else:
        renew_the_manual()
