"""Two amendments in a row can be described in the same words, and both belong in the log."""

from pathlib import Path

from tests.experiments.form_scripts.lab import FORMS_ONLY, make_lab, visit
from tests.helpers import edit, read_csv

WORDING = Path("conditions/language/en.toml")


def test_a_second_change_to_the_same_file_is_logged_too(cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    WORDING.parent.mkdir(parents=True)
    WORDING.write_text('[common]\nthanks = "Tanks!"\n', encoding="utf-8")
    visit(monkeypatch, "a")

    edit(WORDING, "Tanks!", "Thanks!")
    cli("study", "study.toml", "--amend", "a typo")
    edit(WORDING, "Thanks!", "Thank you.")
    cli("study", "study.toml", "--amend", "wording")
    visit(monkeypatch, "b")
    edit(WORDING, "Thank you.", "Thank you for coming.")
    cli("study", "study.toml", "--amend", "wording")

    logged = [(row["reason"], row["enrolled"]) for row in read_csv("data/amendments.tsv", "\t")]
    assert logged == [("a typo", "1"), ("wording", "1"), ("wording", "2")]
