"""A score cannot share its name with a column that the cohort adds to each run."""

import pytest

from analysis.scoring.loading import scorer_for
from analysis.scoring.questionnaire import Questionnaire
from conditions.errors import NumboothError
from conditions.forms.questionnaire import Item
from tests.helpers import edit

ADDED = ["visit_name", "visit_number", "step_in_arm", "step_in_any_arm", "_step", "_details", "step"]


@pytest.mark.parametrize("name", ADDED)
def test_a_labs_score_of_such_a_name_is_refused_with_its_line(cli, tmp_path, monkeypatch, name):
    assert cli("init", "lab")[0] == 0
    monkeypatch.chdir(tmp_path / "lab")
    assert cli("new-task", "parity")[0] == 0
    edit("tasks/parity/scoring.py", 'Score("timeouts"', f'Score("{name}"')
    with pytest.raises(NumboothError, match=rf"scoring.py, line \d+: .* a column '{name}'.* Choose another name"):
        scorer_for("parity", tmp_path / "lab")


@pytest.mark.parametrize("name", ADDED)
def test_a_questionnaires_item_of_such_a_name_gets_a_prefix(name):
    scorer = Questionnaire("about_you", [Item(name=name, text="How many?", type="number")])
    assert scorer.scores[-1].name == f"item_{name}"
