"""A lab's text over the shipped text."""

import shutil
from pathlib import Path

import pytest

from conditions.config.toml_files import flattened, read_toml
from conditions.config.wording import load_wording
from conditions.errors import NumboothError
from tests.helpers import TASKS
from tests.release.frozen import RELEASE


def lab_text(language, content):
    Path("conditions/language").mkdir(parents=True, exist_ok=True)
    Path(f"conditions/language/{language}.toml").write_text(content, encoding="utf-8")


def test_a_lab_need_only_give_what_it_changes():
    lab_text("de", '[common]\ncontinue = "Los"\n[ospan]\nblank = "Lücke"\n')
    text = load_wording("de", "ospan", Path())
    assert (text("continue"), text("blank"), text("done"), text.notices) == ("Los", "Lücke", "Fertig", [])


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_new_study_folder_has_every_string_in_one_file(cli, language):
    cli("init", ".")
    for task in TASKS:
        text = load_wording(language, task, Path())
        assert (text.strings, text.notices) == (load_wording(language, task).strings, [])
        assert set(text.files.values()) == {Path(f"conditions/language/{language}.toml")}


@pytest.mark.parametrize("language", ["en", "de"])
def test_every_string_of_a_released_language_file_is_still_used(language):
    shutil.copytree(RELEASE / "study" / "conditions", "conditions")
    tables = read_toml(Path(f"conditions/language/{language}.toml"))
    for task in TASKS:
        text = load_wording(language, task, Path())
        assert text.notices == []
        assert flattened(tables.get(task, {})).items() <= text.strings.items()


def test_a_labs_own_language_falls_back_on_english_and_says_so(cli):
    cli("init", ".")
    english = Path("conditions/language/en.toml").read_text(encoding="utf-8")
    lab_text("fr", english.replace('undo = "Undo"\n', "").replace('"Done"', '"Fini"').partition("[relational]")[0])
    status, said = cli("simulate", "ospan", "--participants", 1, "--language", "fr")
    assert (status, "no 'fr' text, and will be in English: undo." in said) == (0, True)
    assert [load_wording("fr", "ospan", Path())(name) for name in ("undo", "done")] == ["Undo", "Fini"]
    with pytest.raises(NumboothError, match=r"relational has no text in the language 'fr'.*under \[relational\]"):
        load_wording("fr", "relational", Path())


def test_text_that_nothing_uses_is_named():
    lab_text("en", '[ospan]\nour_remark = "x"\n[opsan]\ntitle = "x"\n')
    strings, section = load_wording("en", "ospan", Path()).notices
    assert strings.endswith("nothing uses these texts of [ospan]: our_remark.")
    assert section.endswith("are not used: opsan.")
