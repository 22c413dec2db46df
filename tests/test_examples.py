"""The worked examples, carried out as the manual gives them."""

import itertools
import json
import re
import shutil
import statistics
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import ROOT, call, edit, events, read_csv, sets, trials
from tests.manual import run_lines

PAGE = (ROOT / "docs" / "guides" / "worked-examples.md").read_text(encoding="utf-8")
BACKGROUND = (0x20, 0x25, 0x2D)
QUICK = ("--protocol", "demo", *sets(fixation_ms=200, show_results=False))


def apply(changes):
    for file, body in re.findall(r"^--- (\S+)\n((?:(?!--- ).*\n)+)", changes, re.MULTILINE):
        old, new = ("\n" + "\n".join(line[1:] for line in body.splitlines() if line[0] != mark) for mark in "+-")
        assert Path(file).read_text(encoding="utf-8").count(old) == 1, old
        edit(file, old, new)


@pytest.fixture
def follow(cli):
    def carry_out(heading):
        assert cli("init", ".")[0] == 0
        shutil.copytree(ROOT / "conditions" / "symbolic" / "fingers", "fingers")
        section = PAGE.partition(f"\n## {heading}")[2].partition("\n## ")[0]
        for language, block in re.findall(r"```(console|diff)\n(.*?)```", section, re.DOTALL):
            apply(block) if language == "diff" else run_lines(block, cli)

    return carry_out


def test_arithmetic_under_a_memory_load(follow):
    follow("Arithmetic under a memory load")
    rows = [row for row in trials("simulated-data/sub-sim001") if row["phase"] == "test"]
    assert {len(row["letters"]) for row in rows} == {4}
    assert 30 < sum(row["probe"] in row["letters"] for row in rows) < 60
    screens = [
        one["event"] for one in events("simulated-data/sub-sim001") if one["trial"] == "9" and one["frames_shown"]
    ]
    assert [name for name in screens if name != "gap"] == ["letters", "fixation", "stimulus", "blank", "probe"]
    summary = read_csv("results/load_summary.csv")[0]
    assert float(summary["letters_pct"]) == pytest.approx(100 * sum(row["probe_correct"] == "1" for row in rows) / 90)
    assert summary["size_effect_ms"]
    assert "held 4 letters in mind" in Path("results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            '        run.picture(f"fingers/{digit}.png")  #',
            "        pass  #",
            "Call run.picture for it in the plan too",
        ),
        ('Picture(run.picture(f"fingers/{digit}.png"),', 'Picture(f"fingers/{digit}.png",', "takes run.picture(name)"),
        ("height=4 * booth.stimulus_size", "height=300", "a share of the window's height"),
    ],
)
def test_a_mistake_with_a_picture_is_named_with_its_line(follow, cli, old, new, said):
    follow("Finger patterns")
    edit("tasks/hands/procedure.py", old, new)
    status, message = cli("simulate", "hands", "--participants", 1)
    assert (status, bool(re.search(r"procedure\.py, line \d+: ", message)), said in message) == (2, True, True)


def test_finger_patterns_are_counted_on_the_screen(follow, rig):
    from scipy import ndimage

    follow("Finger patterns")
    rig.run("hands", *QUICK)
    counted = []
    for _ in range(8):
        rig.next_stimulus()
        # The picture is 0.6 by 0.4 window heights. Only raised fingers reach this high, thumbs aside.
        picture = rig.picture((282, 230, 742, 538))
        assert picture.getpixel((230, 5)) == BACKGROUND
        ink = picture.convert("L").point(lambda level: level > 200)
        thumbs = sum(ink.getpixel((x, 160)) for x in (205, 255))
        counted.append(ndimage.label(ink.crop((0, 100, 460, 101)))[1] + thumbs)
        rig.snap("example-fingers")
        rig.press("f" if counted[-1] % 2 else "j")
        rig.until(lambda: not rig.lit())
    assert rig.finish() == 0, rig.console
    assert [(int(row["digit"]), row["correct"]) for row in trials()] == [(count, "1") for count in counted]


def watch(rig, part, until):
    """Each picture that this part of the screen shows, with the time at which it was first seen."""
    seen, deadline = [], time.perf_counter() + 20
    while not until(seen):
        assert time.perf_counter() < deadline, rig.console
        picture = rig.picture(part).tobytes()
        if not seen or picture != seen[-1][1]:
            seen.append((time.perf_counter(), picture))
        time.sleep(0.001)
    return seen


def test_the_prime_lasts_two_frames_as_seen_from_outside(follow, rig):
    follow("A masked prime")
    assert {row["congruent"] for row in read_csv("results/priming_by_congruent.csv")} == {"0", "1"}
    rig.refresh = "75"
    rig.run("priming", *QUICK, *sets(limit_ms=100))
    rig.turn_page()
    rig.until(rig.on_page)
    time.sleep(0.4)
    rig.press("space")
    seen = watch(rig, (492, 344, 532, 424), until=lambda _: rig.process.poll() is not None)
    assert rig.finish() == 0, rig.console
    # A prime is what comes briefly between two like pictures, which are its masks.
    frames = []
    for (mask_s, mask), (prime_s, _), (after_s, after) in zip(seen, seen[1:], seen[2:], strict=False):
        if mask == after and after_s - mask_s < 0.15:
            frames.append(75 * (after_s - prime_s))
    assert len(frames) >= 6
    assert statistics.median(frames) == pytest.approx(2, abs=0.3)
    primes = [one for one in events() if one["event"] == "prime"]
    assert {one["frames_planned"] for one in primes} == {"2"}
    assert all(one["frames_shown"] == "2" for one, row in zip(primes, trials(), strict=True) if row["prime_ok"] == "1")


LOGGING = """    grating.phase = 2 * time_s
    with open("frames.log", "a", encoding="utf-8") as log:
        print([frame, time_s], file=log)
    #"""


def test_a_gabor_patch_drifts_from_frame_0_and_leaves_our_own_drawing_alone(follow, rig):
    follow("A drifting Gabor patch")
    edit("tasks/drift/procedure.py", "    grating.phase = 2 * time_s  #", LOGGING)
    rig.run("drift", *QUICK, *sets(digits=[1, 2]))
    for _ in range(2):
        rig.next_stimulus()
        strips = watch(rig, (472, 191, 552, 192), until=lambda seen: len(seen) > 10)
        assert all(min(strip) < 40 and max(strip) > 200 for _, strip in strips)
        assert (rig.colour(-0.34, -0.39), rig.colour(0.4, 0), rig.lit()) == ((0x32, 0x3A, 0x46), BACKGROUND, True)
        rig.snap("example-gabor")
        rig.press("f")
        rig.until(lambda: not rig.lit())
        assert rig.colour(0, 0.25) == BACKGROUND
    assert rig.finish() == 0, rig.console
    calls = [json.loads(line) for line in Path("frames.log").read_text(encoding="utf-8").splitlines()]
    assert all(time_s == pytest.approx(frame / 60, rel=0.01) for frame, time_s in calls)
    steps = [later[0] - earlier[0] for earlier, later in itertools.pairwise(calls)]
    # The first call is the check of the heaviest screen.
    assert (sum(step < 0 for step in steps), steps[1:].count(0), statistics.median(steps)) == (1, 0, 1)
    assert [frame for frame, _ in calls].count(0) == 3


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("    return visual.Grating", "    window.flip()\n    return visual.Grating", "The booth flips the window"),
        ("    grating.phase = 2 * time_s", "    grating.phase = 2 * tiem_s", "NameError"),
        ('mask="gauss"', 'units="deg"', "The units deg and cm need screen_height_cm"),
    ],
)
def test_a_mistake_in_a_psychopy_stimulus_is_named_before_the_run(follow, rig, old, new, said):
    follow("A drifting Gabor patch")
    edit("tasks/drift/procedure.py", old, new)
    rig.run("drift", *QUICK)
    assert rig.finish() == 2
    assert re.search(rf"procedure\.py, line \d+: {said}", rig.console), rig.console
    assert not list(Path("data").rglob("*_trials.csv"))


def test_a_stimulus_whose_autodraw_was_never_set_is_shown(follow, rig):
    follow("A drifting Gabor patch")
    edit("tasks/drift/procedure.py", 'GratingStim(window, mask="gauss",', 'ImageStim(window, "white.png",')
    edit("tasks/drift/procedure.py", " sf=6,", "")
    Image.new("RGB", (8, 8), "white").save("white.png")
    rig.run("drift", *QUICK, *sets(digits=[1, 2]))
    rig.next_stimulus()
    assert rig.colour(0, 0.25) == (255, 255, 255)


def test_words_that_do_not_fit_are_named_with_their_row(rig):
    rows = ["number,reference,number_text", "1,2,one", "3,2," + "three hundred and three " * 3]
    Path("words.csv").write_text("\n".join(rows), encoding="utf-8")
    rig.run("symbolic", "--conditions", "words.csv")
    assert rig.finish() == 2
    assert "and three', from row 3 of words.csv" in " ".join(rig.console.split())


QUEST = """    from_quest = next(QuestHandler(0.5, 0.2, pThreshold=0.75, gamma=0.5, nTrials=5))
    assert 0 < from_quest < 1
    return make_plan"""


def test_a_staircase_of_psychopys_is_simulated_with_no_display(cli, monkeypatch):
    assert cli("init", ".")[0] == cli("new-task", "quest")[0] == 0
    edit(
        "tasks/quest/procedure.py",
        "from analysis.summary",
        "from psychopy.data import QuestHandler\nfrom analysis.summary",
    )
    edit("tasks/quest/procedure.py", "    return make_plan", QUEST)
    monkeypatch.delenv("DISPLAY", raising=False)
    call(sys.executable, "-m", "experiments", "simulate", "quest", "--participants", 1)
    assert len(trials()) == 52
