"""The files that a lab writes for its pages, consent and questionnaires."""

from pathlib import Path
from random import Random

import pytest

from conditions.errors import NumboothError
from conditions.forms.questionnaire import read_questionnaire
from conditions.forms.texts import read_consent
from experiments.booth.drawing.raster import rasterise
from experiments.form_scripts import paging
from tests.experiments.form_scripts.lab import CONSENT, ITEMS, make_lab
from tests.helpers import edit, settings, write_csv


def written(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def test_a_questionnaire_is_read_as_it_is_written():
    tense, calm, hand, sleep, remarks = read_questionnaire(written("q.csv", ITEMS))
    assert tense.points == {1: "Not at all", 2: "", 3: "", 4: "", 5: "Very well"}
    assert (calm.low, calm.high, calm.is_reversed, calm.scales) == (1, 5, True, ("unease",))
    assert (hand.points[3], sleep.high, sleep.is_required, remarks.is_required) == ("None", 16, True, False)
    assert tense.note == "How well does this fit you?"
    cleared = read_questionnaire(written("q.csv", ITEMS.replace("hand,", ",,note,,,,,,\nhand,")))
    assert [bool(item.note) for item in cleared] == [True, True, False, False, False]


def test_any_questionnaire_reads_back_however_it_is_saved():
    rng = Random(17)
    for _ in range(30):
        rows = []
        for number in range(rng.randint(1, 6)):
            low = rng.randint(-3, 1)
            text = rng.choice(['Say "why", please', "Größe; in cm?", "=1+1", "NA", "5"])
            facts = {"min": low, "max": low + rng.randint(1, 10), "reversed": rng.choice(["", "TRUE", "no", "1"])}
            rows.append({"item": f"q{number}", "text": text, "type": "Rating", "scale": "a|b", **facts})
        path = write_csv("q.csv", rows, rng.choice(",;\t"), rng.choice(["utf-8-sig", "utf-16", "cp1252"]))
        assert [(one.text, one.low, one.high, one.is_reversed, one.scales) for one in read_questionnaire(path)] == [
            (row["text"], row["min"], row["max"], row["reversed"] in ("TRUE", "1"), ("a", "b")) for row in rows
        ]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (",reversed,", ",reverse,", "column 'reverse' and none called 'reversed'"),
        (",reversed,", ",R,", "no column 'R'"),
        (",reversed,", ",rev,", "no column 'rev'"),
        (",reversed,", ",recode,", "column 'recode'"),
        (",scale", ",subscale", "none called 'scale'"),
        ("calm,", "Tense,", "Row 4: an earlier item is also called tense"),
        ("Not at all|Very well", "No|Some|Much", "5 points and 3 labels"),
        ("Not at all|Very well,1,5", "Not at all|Very well,,", "needs a max"),
        ("Not at all|Very well,1,5", ",0,100", "use the type number"),
        ("yes,unease", "yes,", "reversed but in no scale"),
        ("yes,unease", "R,unease", "Row 4, column reversed"),
        ("yes,unease", 'yes,"unease, total"', "with | between them"),
        ("Left|Right|None", "Left/Right", "2 to 12 different options"),
        ("0,16", "16,0", "must be below its max"),
        ("text,,,,no,,", "text,,,,no,,unease", "a text cannot have scale"),
        ("choice", "slider", "is not one of rating"),
        ("no,,\n", "no,,\n,Thanks,note,,,,,,\n", "a note with no item after it"),
    ],
)
def test_a_slip_in_a_questionnaire_is_refused(old, new, said):
    assert old in ITEMS
    with pytest.raises(NumboothError, match=said.replace("|", r"\|")):
        read_questionnaire(written("q.csv", ITEMS.replace(old, new)))


def test_a_questionnaire_can_have_a_column_of_comments():
    with_comments = ITEMS.replace(",scale\n", ",scale,Comments\n").replace("yes,unease", "yes,unease,from the pilot")
    assert read_questionnaire(written("q.csv", with_comments)) == read_questionnaire(written("plain.csv", ITEMS))


@pytest.mark.parametrize(
    "line",
    [
        "[ ] (optional) You may share my data.",
        "[ ] Optional: You may share my data.",
        "[] You may share my data (Optional).",
        "[ ] (optional, tick if you wish) You may share my data.",
        "[ ] Optional. You may share my data.",
        "[ ] You may share my data - optional.",
    ],
)
def test_a_statement_that_calls_itself_optional_is(line):
    text = read_consent(written("c.txt", CONSENT.replace("[optional] You may share my data.", line)))
    assert text.statements == read_consent(written("clean.txt", CONSENT)).statements


@pytest.mark.parametrize("start", ["(optional) ", "\n(freiwillig) ", "Optional:\n[ ] ", "[ ] I agree. (optional) "])
def test_an_optional_mark_that_fits_no_one_statement_is_refused(start):
    with pytest.raises(NumboothError, match=r"with \[optional\]"):
        read_consent(written("c.txt", CONSENT.replace("[optional] ", start)))


def test_the_word_voluntary_makes_nothing_optional():
    text = read_consent(written("c.txt", "Title\nVoluntary\nVoluntary: you can stop.\n[ ] Voluntary: I can leave."))
    assert [(one.text, one.is_required) for one in text.statements] == [("Voluntary: I can leave.", True)]


def test_a_required_statement_that_calls_itself_optional_in_passing_is_refused():
    with pytest.raises(NumboothError, match=r"with \[optional\]"):
        read_consent(written("c.txt", "Title\n[ ] I agree.\n[ ] You may share my data (this is optional)."))


def test_a_consent_text_has_one_checksum_however_it_is_saved():
    clean = read_consent(written("c.txt", CONSENT))
    assert [(one.text, one.is_required) for one in clean.statements] == [
        ("I have read this.", True),
        ("I can stop at any time.", True),
        ("You may share my data.", False),
    ]
    assert read_consent(written("c.txt", CONSENT.replace("\n", " \r\n") + "\r\n", "utf-16")) == clean
    assert read_consent(written("c.txt", CONSENT.replace("save", "sell"))).sha256 != clean.sha256
    wrapped = read_consent(written("c.txt", CONSENT.replace("[ ] I have read ", "- [] I have read\n")))
    assert wrapped.parts == clean.parts


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("consent.txt", "[optional]", "[x]", "Statement 3 begins with [x]"),
        ("consent.txt", "[ ]", "", "no statement that must be ticked"),
        ("welcome.txt", "Hello", "你好", "lacks the character '你'"),
        ("study.toml", "welcome.txt", "feelings.csv", "Save it as plain text"),
        ("study.toml", "welcome.txt", "broken.png", "not a whole PNG or JPEG"),
        ("study.toml", '"welcome", "agree", "sums"', '"sums", "agree"', "collects data before consent"),
        (
            "study.toml",
            'control]\nvisits = [\n    { timepoint = "pre", steps = ["welcome", ',
            'control]\nvisits = [\n    { timepoint = "pre", steps = [',
            "the arms differ up to the consent",
        ),
        ("study.toml", "feelings.csv", "ospan.csv", "Rename the file"),
        ("study.toml", 'page = "', 'task = "dots"\npage = "', "a step is one task, page"),
        ("study.toml", 'page = "welcome.txt"', 'task = "page"', 'needs page = "FILE"'),
    ],
)
def test_a_slip_in_a_study_is_refused_before_anyone_comes(cli, file, old, new, said):
    make_lab()
    written("broken.png", "not a picture")
    edit(file, old, new)
    status, error = cli("study", "study.toml", "--simulate", 1)
    assert (status, said in error, Path("simulated-data").exists()) == (2, True, False), error


def test_any_text_is_paged_whole_at_full_size_and_clear_of_the_buttons():
    rng, look = Random(3), settings("dots").look
    for _ in range(4):
        words = [
            rng.choice(["a", "consent", "responsibility,", "Wm" * 6, "\n", "\n\n"] + ["the"] * 20) for _ in range(700)
        ]
        text = "\n\n".join(filter(None, (" ".join(part.split(" ")).strip() for part in " ".join(words).split("\n\n"))))
        screens = list(paging.screens_of(text, look.font))
        assert len(screens) > 1
        assert " ".join(one.text for one in screens).split() == text.split()
        for one in screens:
            boxed, free = rasterise(one, look, 500), rasterise(type(one)(**vars(one) | {"box": None}), look, 500)
            assert boxed.image.size == free.image.size
            assert boxed.top - boxed.image.height > 500 * -0.375
