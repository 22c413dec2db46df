"""Visits that have forms in them, and what the analysis makes of those."""

import hashlib
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

import analysis
from conditions.config.booth_file import BoothFile
from conditions.config.wording import load_wording
from conditions.forms.questionnaire import read_questionnaire
from experiments.booth.layout import Layout
from experiments.booth.responses.forms import BACK
from experiments.booth.responses.protocol import Press
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.form_scripts.item_screens import selection
from tests.experiments.form_scripts.lab import CONSENT, FORMS_ONLY, STUDY, make_lab, visit
from tests.helpers import VirtualPort, assert_valid_bids, edit, only, read_csv, stop_after, trials, write_csv

DECLINE = lambda about: [2] if about == [1] else None  # noqa: E731


def all_text(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def test_consent_saves_the_version_and_the_time(monkeypatch):
    make_lab()
    is_complete, table = visit(monkeypatch, "P1")
    (row,) = trials(which="consent_run-1")
    assert (is_complete, row["text_version"], row["ticked"], row["arm"]) == (True, "2.1", "1|2|3", "")
    assert row["text_sha256"] == hashlib.sha256(CONSENT.strip().encode()).hexdigest()
    assert abs((datetime.now(timezone.utc) - datetime.fromisoformat(row["decided_at"])).total_seconds()) < 120
    assert ["Feelings", "done", "Unease 4.50", ""] in table.rows
    assert not {"training", "control", "about_you"} & set(str(table).replace("'", " ").split())


def test_declining_uses_up_no_place_and_is_asked_again(monkeypatch, cli):
    make_lab("alone", FORMS_ONLY)
    visit(monkeypatch, "P2", folder="alone")
    make_lab(study=FORMS_ONLY)
    is_complete, table = visit(monkeypatch, "P1", DECLINE)
    assert (is_complete, table.rows) == (False, [["Consent", "declined", "", ""]])
    assert all("task-consent" in path.name for path in Path("data").rglob("*.*"))
    visit(monkeypatch, "P2")
    assert read_csv("data/roster.tsv", "\t") == read_csv("alone/data/roster.tsv", "\t")
    assert cli("status", "study.toml")[0] == 0
    assert "P1  declined" in cli.stdout
    results = analysis.analyze("data", "out")
    assert (results.people()["participant"].tolist(), results.consent()["consented"].tolist()) == (["P2"], [0, 1])
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "All gave consent on the screen (text version 2.1). Another 1 declined." in report
    assert visit(monkeypatch, "P1")[0]
    assert len(read_csv("data/roster.tsv", "\t")) == 2


def test_consent_comes_first_even_when_a_later_visit_is_asked_for(monkeypatch):
    make_lab()
    assert not visit(monkeypatch, "P1", DECLINE, session=2)[0]
    assert not list(Path("data").rglob("*ses-2*"))


def test_a_visit_may_be_only_the_consent(monkeypatch, cli):
    make_lab(study=STUDY.replace(', "sums", "about_you", "count"]', "]"))
    assert visit(monkeypatch, "P1")[0]
    assert not list(Path("data").rglob("*ses-2*"))
    assert visit(monkeypatch, "P1")[1].caption == "P1, visit 2 (post)"
    assert cli("study", "study.toml", "--simulate", 1)[0] == 0


def test_a_questionnaire_resumes_and_its_last_answers_count(monkeypatch):
    make_lab(study=FORMS_ONLY)
    assert not visit(monkeypatch, "P1", station=stop_after(virtual_station(), 4))[0]
    assert [row["item"] for row in trials(which="naire_run-1")] == ["tense", "calm"]
    assert analysis.load("data").summary("feelings").iloc[0]["flags"] == "incomplete"
    # They go back from the third item to the first, change it, and pass the second as it stands.
    replies = iter([BACK, BACK, [2], []])
    assert visit(monkeypatch, "P1", lambda about: next(replies, None))[0]
    rows = trials(which="naire_run-1")
    assert [(row["item"], row["segment"]) for row in rows[:4]] == [
        ("tense", "1"),
        ("calm", "1"),
        ("tense", "2"),
        ("hand", "2"),
    ]
    run = analysis.load("data").summary("feelings").iloc[0]
    assert (run["complete"], run["unease"], run["unease_sum"], run["hand"], run["sleep"]) == (1, 3.5, 7, "None", 7.5)


def test_forms_keep_their_places_and_send_no_triggers(monkeypatch):
    make_lab()
    orders = set()
    for number in range(4):
        display = VirtualDisplay()
        port = VirtualPort(display)
        visit(monkeypatch, f"P{number}", station=virtual_station(display, port))
        firsts = [read_csv(path)[0] for path in Path(f"data/sub-P{number}").glob("*trials.csv")]
        orders.add(tuple(row["step"] for row in sorted(firsts, key=lambda row: row["started_at"])))
        logs = [
            row for path in Path(f"data/sub-P{number}").glob("*events.csv") for row in read_csv(path) if row["trigger"]
        ]
        in_tasks = [
            row
            for task in ("arith", "subit")
            for path in Path(f"data/sub-P{number}").glob(f"*{task}*events.csv")
            for row in read_csv(path)
            if row["trigger"]
        ]
        assert len([code for _, code in port.writes if code]) == len(logs) == len(in_tasks) > 0
    assert orders == {
        ("welcome", "agree", "sums", "about_you", "count"),
        ("welcome", "agree", "count", "about_you", "sums"),
    }


def test_free_text_is_shared_only_when_asked_for(monkeypatch, cli):
    make_lab(study=STUDY.replace('"sums", ', ""))  # A handout needs a task.
    visit(monkeypatch, "P1")
    for command in ("analyze", "bids"):
        assert cli(command, "data", "--out", command)[0] == 0
        assert cli(command, "data", "--out", f"{command}-asked", "--free-text")[0] == 0
        assert (b"secret" in all_text(command), b"secret" in all_text(f"{command}-asked")) == (False, True)
    assert_valid_bids("bids")
    assert cli("handout", "data", "--participant", "P1", "--out", "p1.html")[0] == 0
    assert b"secret" not in Path("p1.html").read_bytes() + Path("analyze-asked/report.html").read_bytes()


def answers(participant, values):
    shared = {"participant": participant, "questionnaire": "q", "item_type": "rating", "item_min": 1, "item_max": 5}
    return [
        shared
        | {
            "item": f"i{at}",
            "value": value,
            "reversed": int(at == 1),
            "scale": "all|half" if at < 2 else "all",
            "rt_ms": 900,
        }
        for at, value in enumerate(values)
    ]


def test_scales_and_alpha_against_a_hand_calculation():
    given = [
        [1, 5, 2, 1, 2],
        [2, 3, 2, 3, 3],
        [4, 2, 5, 4, 3],
        [5, 2, 4, 4, 5],
        [3, 4, 3, 2, 1],
        [4, 1, "", 5, 4],
        [2, "", "", 3, 3],
    ]
    write_csv("q.csv", [row for at, values in enumerate(given) for row in answers(f"P{at}", values)])
    results = analysis.load("q.csv")
    summary = results.summary("q")
    np.testing.assert_allclose(summary["all"], [1.4, 2.6, 4, 4.4, 2.2, 4.5, np.nan])
    np.testing.assert_allclose(summary["all_sum"], [7, 13, 20, 22, 11, 22.5, np.nan])
    np.testing.assert_allclose(summary["half"], [1, 2.5, 4, 4.5, 2.5, 4.5, np.nan])
    # By the covariance form, which the code does not use, over those who answered every item.
    keyed = np.array([[6 - value if at == 1 else value for at, value in enumerate(row)] for row in given[:5]])
    covariances = np.cov(keyed.T)
    between = covariances[~np.eye(5, dtype=bool)].mean()
    alpha = results.reliability().set_index("score").loc["all"]
    assert (alpha["n"], alpha["method"]) == (5, "alpha")
    assert alpha["reliability"] == pytest.approx(5 * between / (np.diag(covariances).mean() + 4 * between))


def test_a_value_outside_its_range_keeps_the_run_out():
    write_csv("q.csv", [*answers("P1", [1, 2, 3]), *answers("P2", [1, 22, 3])])
    results = analysis.load("q.csv")
    assert results.summary("q")["participant"].tolist() == ["P1"]
    assert "outside item_min to item_max" in results.problems["message"].iloc[0]


def test_a_forgotten_reversal_can_be_mended_afterwards(monkeypatch):
    make_lab(study=FORMS_ONLY)
    edit("feelings.csv", "yes,unease", ",unease")
    visit(monkeypatch, "P1")
    assert analysis.load("data").summary("feelings")["unease"].tolist() == [2.5]
    make_lab(study=FORMS_ONLY)
    results = analysis.load("data")
    assert results.summary("feelings")["unease"].tolist() == [4.5]
    assert any("now gives calm another scale or reversal" in one for one in results.problems["message"])
    edit("feelings.csv", "I stay calm", "I panic")  # Another item now, so nothing is known of the old one.
    assert analysis.load("data").summary("feelings")["unease"].tolist() == [2.5]


def test_bids_keys_the_items_by_the_study_file_that_it_is_given(monkeypatch, cli):
    make_lab("booth", FORMS_ONLY)
    edit("booth/feelings.csv", "yes,unease", ",unease")
    visit(monkeypatch, "P1", folder="booth")
    make_lab("mended", FORMS_ONLY)
    for lab, is_reversed in (("booth", "0"), ("mended", "1")):
        assert cli("bids", "booth/data", "--out", f"{lab}-bids", "--study", f"{lab}/study.toml")[0] == 0
        rows = read_csv(only(f"{lab}-bids/sub-P1", "*feelings*.tsv"), "\t")
        assert [row["reversed"] for row in rows if row["item"] == "calm"] == [is_reversed]
    edit("mended/study.toml", "seed = 5", "sede = 5")
    said = cli("bids", "booth/data", "--out", "mistyped", "--study", "mended/study.toml")[1]
    assert ("sede" in said, "keeps the scales and reversals" in said) == (True, True)


def test_a_scale_is_an_outcome_and_answers_are_covariates(cli):
    plan = """
[analysis]
primary = { task = "feelings", score = "unease" }
covariates = ["feelings_sleep_pre", "feelings_hand_pre"]
"""
    make_lab(study=FORMS_ONLY + plan)
    assert cli("study", "study.toml", "--simulate", 16)[0] == 0
    results = analysis.analyze("simulated-data", "out")
    people = results.people()
    columns = [np.ones(16), people["arm"] == "training", people["feelings_unease_pre"], people["feelings_sleep_pre"]]
    columns += [people["feelings_hand_pre"] == hand for hand in ("Left", "Right")]
    fitted = np.linalg.lstsq(np.array(columns, dtype=float).T, people["feelings_unease_post"], rcond=None)[0]
    (primary,) = results.contrasts().set_index("primary").loc[[1]].to_dict("records")
    assert (primary["task"], primary["estimate"]) == ("feelings", pytest.approx(fitted[1]))
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "The scale unease was the mean of 2 items, scored 1 to 5, with 1 reversed." in report
    assert "Cronbach" in report
    edit("study.toml", '"unease"', '"uneasy"')
    assert "Did you mean 'unease'?" in cli("analyze", "simulated-data", "--out", "out")[1]


def test_changed_labels_and_items_are_never_mistaken_for_a_mend(monkeypatch, cli):
    make_lab(study=FORMS_ONLY)
    visit(monkeypatch, "P1")
    edit("feelings.csv", "Never|Seldom|Sometimes|Often|Always,,,,yes", "Always|Often|Sometimes|Seldom|Never,,,,")
    edit("feelings.csv", "hand,", "dread,I dread sums.,rating,,1,5,,,unease\nhand,")
    assert cli("study", "study.toml", "--amend", "clearer labels")[0] == 0
    visit(monkeypatch, "P2", lambda about: {"calm": [5], "dread": [3]}.get(getattr(about, "name", None)))
    results = analysis.load("data")
    assert results.summary("feelings")["unease"].tolist() == [4.5, 4]
    assert results.summary("feelings")["run_counts"].tolist() == [1, 0]
    said = " ".join(results.problems["message"])
    assert ("range or scoring: calm" in said, "Only some runs had the item(s) dread" in said) == (True, True)


def test_alpha_is_of_the_whole_scale_however_many_skipped_an_item():
    given = [[1, 5, 2], [2, 3, 2], [4, 2, 5], [5, 2, 4], *[[at, 6 - at, ""] for at in range(1, 6)]]
    write_csv("q.csv", [row for at, values in enumerate(given) for row in answers(f"P{at}", values)])
    assert analysis.load("q.csv").reliability().set_index("score")["n"].to_dict() == {"all": 4, "half": 9}


def test_consent_that_is_added_later_is_asked_at_the_next_visit(monkeypatch, cli):
    make_lab(study=FORMS_ONLY.replace('"welcome", "agree", ', ""))
    visit(monkeypatch, "P1")
    make_lab(study=FORMS_ONLY)
    assert cli("study", "study.toml", "--amend", "consent on the screen")[0] == 0
    assert any("is not among the data: P1" in one for one in analysis.load("data").problems["message"])
    assert not visit(monkeypatch, "P1", DECLINE)[0]
    assert not list(Path("data").rglob("*ses-2*"))
    cli("status", "study.toml")
    assert "the consent form of visit 1" in cli.stdout
    assert "declined a consent form" in cli("bids", "data", "--out", "bids")[1]
    assert visit(monkeypatch, "P1")[1].caption == "P1, visit 2 (post)"
    assert not any("consent" in one for one in analysis.load("data").problems["message"])


@pytest.mark.parametrize(
    ("row", "keys", "value"),
    [
        ("rating,,1,10", ["7"], 7),
        ("rating,,0,10", ["1", "0"], 10),
        ("rating,,0,10", ["1", "0", "0"], 0),
        ("rating,,-3,3", ["minus", "2"], -2),
        ("rating,,-3,3", ["minus", "2", "2"], 2),
        ("choice,0|1|2|more,0,", ["c", "1"], 2),
        (f"choice,{'|'.join('abcdefghijkl')},,", ["1", "2"], 12),
    ],
)
def test_every_option_can_be_chosen_by_its_keys(row, keys, value):
    Path("q.csv").write_text(f"item,text,type,options,min,max\nq,Which?,{row}\n", encoding="utf-8")
    layout = Layout(load_wording("en", "form_steps"), BoothFile(), 16 / 9)
    response = selection(layout, read_questionnaire(Path("q.csv"))[0], frozenset(), may_go_back=False)
    for key in (*keys, "return"):
        response = response.after(Press(0, (key,), "keyboard", hardware_timed=True)) or response
    assert (response.finished, response.value.given) == (True, {value})
