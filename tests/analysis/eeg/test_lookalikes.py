"""People who get one list with fixed timing, and let most trials run out, leave recordings that are much alike."""

import itertools
from pathlib import Path

import pytest

from analysis.eeg.locating import find_run
from analysis.eeg.recording import read_recording
from analysis.reading.events import read_events
from analysis.records.problems import Problems
from tests.analysis.eeg.amplifier import amplifier, brainvision, changes, recorded_run
from tests.helpers import ROOT, only, tries

LIST = ROOT / "conditions" / "config" / "templates" / "studies" / "erp" / "lists" / "relatedness.csv"


def record(participant, file, deadline_ms, shuffled=False):
    settings = {"shuffle_conditions": shuffled, "fixation_jitter_ms": 0, "deadline_ms": deadline_ms}
    run = {"participant": participant, "seed": int(participant[1:]), "protocol": "eeg", "conditions": LIST}
    lines = amplifier(recorded_run(overrides=settings, **run))
    return Path(brainvision(f"eeg/{file}", len(lines), changes(lines)))


@pytest.mark.parametrize(
    ("deadline_ms", "shuffled"), [(900, False), (800, False), (900, True), (1200, False)][: tries(1, 4)]
)
def test_each_run_is_found_whole_in_its_own_recording_and_not_at_all_in_another(deadline_ms, shuffled):
    recordings = {who: read_recording(record(who, who, deadline_ms, shuffled)) for who in ("P1", "P2", "P3")}
    for who, other in itertools.product(recordings, repeat=2):
        events = read_events(only(f"data/sub-{who}", "*events.csv"), Problems()).dropna(subset="trigger")
        matched = [part.matched for part in find_run(events, [recordings[other]])]
        assert matched == ([len(events)] if who == other else []), (who, other)


@pytest.mark.filterwarnings("ignore")
def test_with_no_press_at_all_only_a_name_tells_them_apart(cli):
    for who, file in (("P1", "day1_p1"), ("P2", "P22")):
        record(who, file, deadline_ms=100)
    status, said = cli("bids", "data", "--eeg", "eeg", "--out", "bids")
    assert (status, "P22.vhdr: This recording fits sub-P" in said, "given to none" in said) == (1, True, True)
    assert cli.stdout.splitlines()[1:3] == ["Of these, 1 with EEG:", "sub-P1_ses-1_task-arithmetic_run-1: day1_p1.vhdr"]
    cli("align", "eeg/P22.vhdr", only("data/sub-P1", "*events.csv"), "--out", "aligned")
    assert "may fit someone else's run too" in cli.stdout
