"""A small study with every kind of step, and a way to run its visits on the virtual display."""

import contextlib
from pathlib import Path

from conditions.config.booth_file import BoothFile
from conditions.study.study_file import load_study
from experiments.booth.model_input import Reply
from experiments.booth.simulated.display import virtual_station
from experiments.visits import visit_command as visits

CONSENT = """Taking part

We save your answers.

[ ] I have read this.
[ ] I can stop at any time.
[optional] You may share my data.
"""
ITEMS = """item,text,type,options,min,max,required,reversed,scale
,How well does this fit you?,note,,,,,,
tense,Sums make me tense.,rating,Not at all|Very well,1,5,,,unease
calm,I stay calm over sums.,rating,Never|Seldom|Sometimes|Often|Always,,,,yes,unease
hand,Which hand do you write with?,choice,Left|Right|None,,,,,
sleep,How many hours did you sleep?,number,,0,16,,,
remarks,Anything else?,text,,,,no,,
"""
STUDY = """
name = "Small"
seed = 5
[steps.welcome]
page = "welcome.txt"
[steps.agree]
consent = "consent.txt"
settings = { version = "2.1" }
[steps.about_you]
questionnaire = "feelings.csv"
[steps.sums]
task = "arithmetic"
settings = { problems_per_operation = 2, distances = [1], practice_problems = 0, fixation_ms = 100, countdown_s = 0 }
[steps.count]
task = "subitizing"
settings = { trials = 2, fixation_ms = 100, review = false }
[arms.training]
visits = [
    { timepoint = "pre", steps = ["welcome", "agree", "sums", "about_you", "count"] },
    { timepoint = "post", steps = ["about_you", "count"] },
]
[arms.control]
visits = [
    { timepoint = "pre", steps = ["welcome", "agree", "sums", "about_you", "count"] },
    { timepoint = "post", steps = ["about_you", "count"] },
]
"""
FORMS_ONLY = STUDY.replace('"sums", "about_you"', '"about_you"').replace(', "count"]', "]")
ANSWERS = {"tense": [4], "calm": [1], "hand": [3], "sleep": "7.5", "remarks": "secret"}


def make_lab(folder=".", study=STUDY):
    files = {"study.toml": study, "welcome.txt": "Welcome\n\nHello.", "consent.txt": CONSENT, "feelings.csv": ITEMS}
    Path(folder).mkdir(exist_ok=True)
    for name, text in files.items():
        Path(folder, name).write_text(text, encoding="utf-8")
    return load_study(Path(folder, "study.toml"))


def visit(
    monkeypatch, participant, script=None, *, folder=".", booth=None, station=None, session=None, new=False, **more
):
    """The real command's code, with scripted presses in place of a person's. Its runs are saved as real ones.

    `script` gets what a form asks about, and returns the reply, or None for the usual one.
    """
    booth = booth or BoothFile()
    station = station or virtual_station()
    station.booth = booth

    def reply(about):
        if (given := script(about) if script else None) is not None:
            return given if isinstance(given, Reply) else Reply(given, 900)
        if isinstance(about, list | tuple):
            return Reply(about, 900)
        if hasattr(about, "is_required"):
            return Reply(ANSWERS[about.name], 900)
        return Reply("T" if hasattr(about, "operation") else "2", 600)

    station.model.responder = reply
    monkeypatch.setattr(visits, "open_station", lambda *_: contextlib.nullcontext(station))
    study = load_study(Path(folder, "study.toml"))
    return visits.run_visit(
        study, participant, session, study.data, booth, resume=True, confirm_new=lambda _: new, **more
    )
