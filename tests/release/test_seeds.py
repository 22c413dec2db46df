"""The same seeds give the same trials, events and scores as in the first release."""

import shutil

import pytest

from tests.helpers import tries
from tests.release.frozen import RELEASE, SEEDS, assert_same_simulation, with_the_releases_text

BUILT_IN = [case for case in SEEDS if "comparison" not in case["command"]]
BUILT_IN = tries([case for case in BUILT_IN if "standard" in case["command"]], BUILT_IN)


@pytest.mark.parametrize("case", BUILT_IN, ids=lambda case: case["command"])
def test_the_same_seed_gives_the_same_run(case, cli, tmp_path):
    if "--conditions" in case["command"]:
        shutil.copytree(RELEASE / "study" / "conditions", "conditions")
    if "relational" in case["command"]:
        with_the_releases_text()
    assert cli(*case["command"].split())[0] == 0
    assert cli("analyze", "data", "--out", "out", "--no-report")[0] == 0
    assert_same_simulation(tmp_path, case)
