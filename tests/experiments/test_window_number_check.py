"""The outside rig plays the number check's tasks in a real window."""

import time
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, spatial

import analysis
from conditions.numberline.design import make_plan as line_plan
from conditions.symbolic.design import make_plan as symbolic_plan
from tests.experiments.test_window_tasks import assert_port_matches_events
from tests.helpers import edit, events, saved_count, sets, settings, trials, tries

PANEL, DOT, MARKER = 0x3A, 0xF4, (0x6C, 0xB4, 0xFF)  # The first two are greens.
LINE = 1.08


def ink_on_each_side(rig):
    fields = rig.picture((0, round(0.23 * rig.height), rig.width, round(0.77 * rig.height)))
    green = np.asarray(fields.getchannel("G"), dtype=float)
    return np.hsplit(np.clip((green - PANEL) / (DOT - PANEL), 0, 1), 2)


def dots_seen(halves, side):
    """Each side's number, and its area and hull as shares of the field. It is slow, so it waits for the run's end."""
    found = []
    for half in halves:
        labels, count = ndimage.label(half > 0.5)
        # Finer pixels put the outline where the shading says that it is.
        outline = np.argwhere(ndimage.zoom(half, 3, order=1, grid_mode=True, mode="nearest") > 0.5) / 3
        found.append((count, half.sum() / side**2, spatial.ConvexHull(outline).volume / side**2))
        assert np.ptp(np.bincount(labels.ravel())[1:]) < 0.2 * (labels > 0).sum() / count  # None touch.
    return found


def test_dots_as_counted_and_measured_on_the_screen(rig, box):
    quick = sets(trials=20, practice_trials=2, fixation_ms=200, countdown_s=0, feedback_ms=300)
    rig.run("dots", "--seed", 3, "--trigger", f"serial:{box.path}", *quick)
    rig.turn_page("dots-instructions")
    shown = []
    for at in range(22):
        rig.next_stimulus()
        shown.append(ink_on_each_side(rig))
        if at == 5:
            rig.snap("dots-stimulus")
        left, right = (ndimage.label(half > 0.5)[1] for half in shown[-1])
        says_right = (right > left) != (at % 5 == 3)
        if at % 4 == 1:
            rig.click(0.31 if says_right else -0.31, 0.1)
        else:
            rig.press((("f", "j"), ("Left", "Right"))[at % 4 == 2][says_right])
        rig.until(lambda at=at: saved_count() == at + 1)
    rig.turn_page("dots-results")
    assert rig.finish() == 0, rig.console

    saved = [
        [[float(row[f"{name}_{side}"]) for name in ("n", "area", "hull")] for side in ("left", "right")]
        for row in trials()
    ]
    seen = [dots_seen(halves, side=0.54 * rig.height) for halves in shown]
    off = np.abs(np.divide(seen, saved) - 1).max(axis=(0, 1))
    print(f"worst disagreement in number, area and hull: {off}")
    assert (off <= [0, 0.03, 0.015]).all()
    assert analysis.load("data").summary("dots")["accuracy_pct"][0] == 80
    planned = {
        (event["event"], event["frames_planned"]) for event in events() if event["event"] in ("fixation", "stimulus")
    }
    assert planned == {("fixation", "12"), ("stimulus", "30")}
    assert np.median([float(row["exposure_shown_ms"]) for row in trials()]) == pytest.approx(500, abs=3)
    assert_port_matches_events(box)


@pytest.mark.parametrize(
    ("protocol", "changes", "score", "aimed"),
    [
        ("standard", {"digits": [1, 2, 5, 9], "repeats": 1}, "distance_slope_ms", -40),
        ("snarc", {"digits": [1, 4, 6, 9], "repeats": 2}, "snarc_slope_ms", -30),
    ],
)
def test_number_comparison_gives_the_slope_that_was_aimed_for(rig, box, protocol, changes, score, aimed):
    changes = changes | {"practice_trials": 2, "fixation_ms": 100, "countdown_s": 0, "feedback_ms": 200}
    plan = symbolic_plan(settings("symbolic", protocol, **changes).for_participant("P1", None), 5)
    rig.run("symbolic", "--protocol", protocol, "--seed", 5, "--trigger", f"serial:{box.path}", *sets(**changes))
    for block, larger_is_right in zip(plan.blocks, (True, False), strict=False):
        rig.turn_page(f"symbolic-{protocol}-instructions-{larger_is_right:d}")
        for one in (*block.practice, *block.test):
            is_right = (one.number > one.reference) == larger_is_right
            wait_ms = 450 - 40 * abs(one.number - one.reference)
            if protocol == "snarc":
                wait_ms = 200 + (-15 if is_right else 15) * (one.number - 5)
            seen = rig.next_stimulus()
            if one is block.practice[0]:
                rig.snap(f"symbolic-{protocol}-stimulus")
            time.sleep(max(0, seen + wait_ms / 1000 - time.perf_counter()))
            rig.press("j" if is_right else "f")
            rig.until(lambda: not rig.lit())
    rig.turn_page(f"symbolic-{protocol}-results")
    assert rig.finish() == 0, rig.console
    found = analysis.load("data").summary("symbolic").iloc[0]
    assert (found["accuracy_pct"], found[score]) == (100, pytest.approx(aimed, abs=5))
    assert_port_matches_events(box)


def marker_seen(rig):
    """The number at which it stands, or None."""
    top = round(0.46 * rig.height)
    (row,) = np.asarray(rig.picture((0, top, rig.width, top + 1)))
    columns = np.flatnonzero((row == MARKER).all(axis=1))
    return 1000 * ((columns.mean() + 0.5 - rig.width / 2) / rig.height / LINE + 0.5) if len(columns) else None


def test_the_line_by_tap_drag_nudge_and_held_key(rig, box):
    plan = line_plan(settings("numberline", stretches=6), 2)
    rig.run("numberline", "--seed", 2, "--trigger", f"serial:{box.path}", *sets(stretches=6, blank_ms=200))
    rig.turn_page("numberline-instructions")
    shown, pointers = [], []
    for at, placing in enumerate((*plan.practice, *plan.test)):
        aim = placing.target if at < 2 else placing.target + (50 if placing.target < 500 else -50)
        x = (aim / 1000 - 0.5) * LINE
        rig.next_stimulus()
        pointers.append(rig.pointer())
        assert marker_seen(rig) is None
        if at == 2:
            rig.snap("numberline-empty")
        rig.press("Return")  # There is nothing to confirm yet.
        if at == 3:
            rig.press("Left")
            rig.until(lambda: marker_seen(rig) is not None)
            assert marker_seen(rig) == pytest.approx(1000 * placing.start_share, abs=2)
            key, end = ("Right", 1000) if placing.start_share < 0.5 else ("Left", 0)
            rig.key(key, True)
            rig.until(lambda end=end: abs(marker_seen(rig) - end) < 2)
            rig.key(key, False)
            time.sleep(0.1)
        if at % 2:
            rig.drag((-x / 2, 0.03), (0, 0.2), (x, -0.3))
        elif at == 4:
            rig.click(x - 3 * 0.005 * LINE, 0)
            rig.until(lambda: marker_seen(rig) is not None)
            rig.press("Right", "Right", "Right")
        else:
            rig.click(x, -0.04)
        rig.until(lambda aim=aim: marker_seen(rig) == pytest.approx(aim, abs=2.5))
        shown.append(marker_seen(rig))
        if at == 5:
            rig.snap("numberline-placed")
        if at % 3:
            rig.press("Return")
        else:
            rig.click(0.47, -0.39)
        rig.until(lambda: not rig.lit())
    rig.turn_page("numberline-results")
    assert rig.finish() == 0, rig.console

    rows = trials()
    assert [float(row["estimate"]) for row in rows] == pytest.approx(shown, abs=1.5)
    starts = [((float(row["start"]) / 1000 - 0.5) * LINE, -0.2) for row in rows]
    assert np.allclose(pointers, starts, atol=0.003)
    assert {row["correct"] for row in rows} == {""}
    assert analysis.load("data").summary("numberline")["pae_pct"][0] == pytest.approx(5, abs=0.15)
    assert box.codes.count(203) == 6
    assert_port_matches_events(box)


def has_overview(rig):
    """Four columns, with a gap down the middle."""
    tops = [rig.colour(x, 0.36)[1] for x in (-0.45, -0.15, 0, 0.15, 0.45)]
    return tops == [PANEL, PANEL, 0x25, PANEL, PANEL]


@pytest.mark.parametrize(("protocol", "language"), [("battery", "de"), ("child", "en")][: tries(1, 2)])
def test_the_check_ends_on_four_results_and_for_a_child_on_none(rig, cli, protocol, language):
    assert cli("init", ".", "--template", "check")[0] == 0
    study = Path("study.toml").read_text(encoding="utf-8").replace('"battery"', f'"{protocol}"')
    study = study.replace('"en"', f'"{language}"').replace("rest_s = 5", "rest_s = 0")
    quick = "countdown_s = 0, practice_rounds = 1"
    for task, own in {
        "dots": "ratios = [2], trials = 2, practice_trials = 0",
        "symbolic": "digits = [1, 2, 5, 9], practice_trials = 0",
        "numberline": "stretches = 2, practice_trials = 0",
    }.items():
        study = study.replace(f'task = "{task}"', f'task = "{task}"\nsettings = {{ {own}, {quick} }}')
    Path("study.toml").write_text(study, encoding="utf-8")
    edit(
        "study.toml",
        "{ true_key",
        f"{{ problems_per_operation = 4, distances = [1], practice_problems = 0, {quick}, true_key",
    )
    rig.start("study", "study.toml", "--participant", "P1", "--photodiode")
    for task, count in (
        ("dots", 2),
        ("symbolic", 6 if protocol == "child" else 12),
        ("numberline", 2),
        ("arithmetic", 8 if protocol == "child" else 12),
    ):
        if task != "dots":
            rig.turn_page()
        rig.turn_page(f"check-{protocol}-{task}-instructions")
        for at in range(count):
            before = saved_count()
            rig.next_stimulus()
            time.sleep(0.03)
            if not at:
                rig.snap(f"check-{protocol}-{task}-stimulus")
            rig.press(*(["Left", "Return"] if task == "numberline" else ["j"]))
            rig.until(lambda before=before: saved_count() > before)
    if protocol == "battery":
        rig.until(lambda: has_overview(rig))
        rig.turn_page("check-overview")
    assert rig.finish() == 0, rig.console
    results = analysis.load("data")
    assert [results.summary(task)["complete"].tolist() for task in results.tasks] == [[1]] * 4
