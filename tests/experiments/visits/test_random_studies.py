"""Studies with every kind of mishap, against a plain reckoning of who should count."""

import re
import shutil
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest

import analysis
from conditions.errors import NumboothError
from experiments.booth.model_input import Reply
from experiments.booth.simulated.display import virtual_station
from tests.experiments.form_scripts.lab import make_lab, visit
from tests.helpers import edit, read_csv, saved_count, stop_after, tries

PRE = '{ timepoint = "pre", steps = ["agree", "sums"] }'
MID = '{ timepoint = "mid", steps = ["sums"] }'
POST = '{ timepoint = "post", steps = ["agree", "sums"] }'
STUDY = f"""
name = "Random"
seed = 5
[steps.agree]
consent = "consent.txt"
[steps.sums]
task = "arithmetic"
settings = {{ problems_per_operation = 8, distances = [1], practice_problems = 0, fixation_ms = 100, countdown_s = 0 }}
[arms.training]
visits = [{PRE}, {POST}]
[arms.control]
visits = [{PRE}, {POST}]
"""
MISHAPS = ("one key", "lapse", "stopped", "resumed", "declined", "excluded", "repeated")


@dataclass
class Run:
    """What was done, as the test knows it without reading any of Numbooth's files."""

    participant: str
    timepoint: str
    rt_ms: int  # Of every answer but a lapse.
    fixation_ms: int
    mishap: str | None


@dataclass
class Lab:
    rng: Random
    cli: object
    monkeypatch: object
    runs: list = field(default_factory=list)
    visits: list = field(default_factory=lambda: ["pre", "post"])
    last_visit: dict = field(default_factory=dict)
    gone: dict = field(default_factory=dict)  # Those who come no more, each with whether their data count.
    withdrawn: set = field(default_factory=set)
    fixation_ms: int = 100

    def correct(self, *arguments):
        assert self.cli("participant", arguments[0], "study.toml", *arguments[1:])[0] == 0

    def next_visit(self, participant):
        done = self.visits.index(self.last_visit[participant]) + 1 if participant in self.last_visit else 0
        return self.visits[done] if done < len(self.visits) else None

    def answer(self, run, **how):
        given = []

        def script(about):
            if not hasattr(about, "operation"):
                return [2] if run.mishap == "declined" and about == [1] else None
            given.append(about)
            answer = "T" if run.mishap == "one key" or not about.off_by else "F"
            return Reply(answer, 60_000 if run.mishap == "lapse" and len(given) == 5 else run.rt_ms)

        typed = self.rng.choice([run.participant, run.participant.upper()])
        return visit(self.monkeypatch, typed if run.participant in self.last_visit else run.participant, script, **how)

    def come(self, participant):
        timepoint, mishap = self.next_visit(participant), self.rng.choice([*MISHAPS, *[None] * 7])
        mishap = None if mishap == "declined" and timepoint != "post" else mishap
        run = Run(participant, timepoint, self.rng.randrange(400, 900), self.fixation_ms, mishap)
        if mishap in ("stopped", "resumed"):
            assert not self.answer(run, station=stop_after(virtual_station(), saved_count() + 7))[0]
        if mishap != "stopped":
            is_complete, table = self.answer(run)
            assert is_complete == (mishap != "declined")
            assert f"({timepoint})" in table.caption
            # What the operator is told is what the analysis will do.
            assert ("only accuracy counts" in str(table.rows)) == (mishap == "one key")
        if mishap in ("stopped", "declined"):
            self.gone[participant] = mishap == "stopped"
        self.runs += [run] if mishap != "declined" else []
        self.last_visit[participant] = timepoint
        if mishap in ("excluded", "repeated"):
            session = sum(one.participant == participant and one.mishap != "repeat" for one in self.runs)
            self.correct("exclude", participant, "--session", session, "--task", "sums", "--reason", "an alarm")
            if mishap == "repeated":
                self.runs.append(Run(participant, timepoint, self.rng.randrange(400, 900), self.fixation_ms, "repeat"))
                assert self.answer(self.runs[-1], session=session)[0]

    def withdraw(self, participant):
        how = self.rng.choice(["plainly", "keeping data", "on the other booth"])
        self.correct("withdraw", participant, *(["--keep-data"] if how == "keeping data" else []))
        if how == "on the other booth":
            Path("data/corrections.tsv").rename(f"data/corrections-{participant}.tsv")
        self.gone[participant] = how == "keeping data"
        self.withdrawn.add(participant)

    def amend(self, change):
        if change == "setting":
            edit("study.toml", "fixation_ms = 100", "fixation_ms = 150")
            self.fixation_ms = 150
        elif change == "visit":
            edit("study.toml", POST, f"{MID}, {POST}")
            self.visits.insert(1, "mid")
        else:
            edit("study.toml", "arms.training", "arms.active")
        with pytest.raises(NumboothError, match="has changed"):
            visit(self.monkeypatch, "newcomer")
        assert self.cli("study", "study.toml", "--amend", change)[0] == 0

    def second_laptop(self, participant):
        """It gives the same ID to someone else."""
        make_lab("laptop", Path("study.toml").read_text(encoding="utf-8"))
        visit(self.monkeypatch, participant, folder="laptop")
        shutil.move("laptop/data", "data/laptop")
        self.gone[participant] = False


def random_study(lab):
    people = [f"p{at}" for at in range(lab.rng.randint(4, 6))]
    changes = lab.rng.sample(["setting", "visit", "arm"], lab.rng.randint(1, 3))
    while due := [one for one in people if one not in lab.gone and lab.next_visit(one)]:
        lab.come(participant := lab.rng.choice(due))
        if lab.rng.random() < 0.12:
            lab.withdraw(participant)
        if changes and lab.rng.random() < 0.25:
            lab.amend(changes.pop())
    is_shared = lab.rng.random() < 0.4
    if is_shared:
        lab.second_laptop(people[0])
    return people, is_shared


def runs_that_should_count(lab):
    sound = [run for run in lab.runs if lab.gone.get(run.participant, True)]
    sound = [run for run in sound if run.mishap not in ("stopped", "excluded", "repeated")]

    def support(fixation_ms):
        own = [run for run in sound if run.fixation_ms == fixation_ms]
        return len({run.participant for run in own}), len(own)

    usual = max((100, 150), key=support)
    return [run for run in sound if run.fixation_ms == usual]


@pytest.mark.parametrize("seed", range(tries(3, 25)))
def test_the_booth_status_and_analyze_count_whom_they_should(seed, cli, monkeypatch):
    make_lab(study=STUDY)
    lab = Lab(Random(seed), cli, monkeypatch)
    people, is_shared = random_study(lab)
    expected = runs_that_should_count(lab)
    arms = {row["participant_id"][4:]: row["arm"] for row in read_csv("data/roster.tsv", "\t")}
    cells = defaultdict(list)
    for run in expected:
        cells["accuracy_pct", arms[run.participant], run.timepoint].append(50 if run.mishap == "one key" else 100)
        if run.mishap != "one key":
            cells["mean_rt_ms", arms[run.participant], run.timepoint].append(run.rt_ms)

    results = analysis.load("data")
    groups = results.groups().query("score in ('accuracy_pct', 'mean_rt_ms')")
    found = [((row.score, row.arm, row.timepoint), (row.n, row.mean)) for row in groups.itertuples()]
    assert sorted(found) == [
        (cell, (len(own), pytest.approx(statistics.mean(own)))) for cell, own in sorted(cells.items())
    ]
    trials = results.trials("arithmetic").query("time_counts == 1", engine="python")
    assert set(zip(trials["participant"], trials["timepoint"], trials["rt_ms"].round(), strict=True)) == {
        (run.participant, run.timepoint, run.rt_ms) for run in expected if run.mishap != "one key"
    }
    summary = results.summary("arithmetic")
    assert (summary["not_counted_because"].isna() == (summary["times_count"] == 1)).all()

    counted = rf"(All {len(expected)} runs|runs, {len(expected)}) counted"
    for command in (("analyze", "data", "--out", "out", "--no-report"), ("status", "study.toml")):
        assert (cli(*command)[0], bool(re.search(counted, cli.stdout))) == (is_shared, True), cli.stdout
    (per_arm,) = re.findall(r"^Counted +(.*)", cli.stdout, re.MULTILINE)
    assert sum(map(int, per_arm.split())) == len({run.participant for run in expected})
    assert set(re.findall(r"^(p\d) +withdrawn", cli.stdout, re.MULTILINE)) == lab.withdrawn
    for participant in (one for one in people if one in lab.withdrawn or one not in lab.gone):
        with pytest.raises(NumboothError, match="has withdrawn" if participant in lab.withdrawn else "has done all"):
            visit(monkeypatch, participant)
