"""Who took part: each participant's arm, place in the roster, and details."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.reading import participants, roster
from analysis.reading.discovery import data_folders
from analysis.reading.problems import Problems
from analysis.scorer import Score
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.study.ids import folded
from conditions.tables.cells import convert
from conditions.tables.lab_columns import tidy_name
from conditions.tables.table import Table, unused_name

PERSON = ["participant", "simulated"]
PLACE = (
    Score("arm", "Study arm.", str),
    Score("order", "The row of the Latin square, from the roster.", int),
    Score("key_mapping", "For steps whose keys are counterbalanced, from the roster.", str),
)
_PADDED = re.compile(r"0\d+")


def people_of(paths: Sequence[Path], runs: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """By participant and whether they are simulated. It has those in a roster who have no run yet, too."""
    arms = runs.groupby(PERSON)["arm"]
    people = arms.first().astype(object).where(arms.nunique() == 1).to_frame().assign(order=None, key_mapping=None)
    folders = data_folders(paths, runs)
    for folder, ids in folders.items():
        if (folder / roster.FILE_NAME).exists():
            is_whole = any(path.is_dir() and folder.is_relative_to(path) for path in paths)
            people = _with_roster(people, folder, ids, runs=runs, is_whole=is_whole, problems=problems)
    try:
        given = participants.details_in(folders, problems)
    except NumboothError as error:
        problems.add("error", participants.FILE_NAME, f"{error} Nobody's details are in the results.")
        given = {}
    details = _typed_details(given, taken=[*PERSON, *people])
    return people.join(details, on="participant").sort_index()


def _with_roster(
    people: pd.DataFrame, folder: Path, ids: set[str], *, runs: pd.DataFrame, is_whole: bool, problems: Problems
) -> pd.DataFrame:
    """Adds to `ids` those who have no run, where the whole folder was read."""
    path = folder / roster.FILE_NAME
    try:
        entries = roster.read_roster(folder)
    except NumboothError as error:
        problems.add("warning", path, f"{error} Orders, key mappings and people without data are not in the results.")
        return people
    rows = people.to_dict("index")
    for person in (person for person in rows if person[0] in ids and folded(person[0]) in entries):
        row, entry = rows[person], entries[folded(person[0])]
        if pd.notna(row["arm"]) and row["arm"] != entry.arm:
            message = f"It has {person[0]} in arm {entry.arm}, but their runs say {row['arm']}, which was used."
            problems.add("warning", path, message)
        row.update(order=entry.order, key_mapping=entry.key_mapping)
    in_study = runs[runs["participant"].isin(ids) & runs["arm"].notna()]
    simulated = int(len(in_study) > 0 and in_study["simulated"].all())
    with_arm = {folded(one) for one in runs.loc[runs["arm"].notna(), "participant"].unique()}
    spelt = {folded(participant): participant for participant in ids}
    for key, entry in entries.items():
        if is_whole and key not in with_arm:
            participant = spelt.get(key, entry.participant)
            rows[participant, simulated] = {"arm": entry.arm, "order": entry.order, "key_mapping": entry.key_mapping}
            ids.add(participant)
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=PERSON)).astype(object)


def _typed_details(given: Mapping[str, Mapping[str, str]], taken: Collection[str]) -> pd.DataFrame:
    """Without the notes. A column that holds only numbers becomes numbers."""
    texts, columns = pd.DataFrame.from_dict(dict(given), orient="index", dtype=object), dict[str, pd.Series]()
    for at, heading in enumerate(texts, 1):
        if not participants.NOTES.fullmatch(heading):
            name = tidy_name(heading) or f"column_{at}"
            cells = texts[heading].where(texts[heading] != participants.MISSING)
            numbers = as_numbers(cells)
            is_code = any(_PADDED.fullmatch(cell) for cell in cells.dropna())
            name = unused_name(f"lab_{name}" if name in taken else name, columns)
            columns[name] = cells if numbers is None or is_code else numbers
    return pd.DataFrame(columns, index=texts.index.astype(object))


def as_numbers(cells: pd.Series) -> pd.Series | None:
    """None unless every cell is a number or missing."""
    rows = [(line, [str(line), cell]) for line, cell in enumerate(cells.fillna("").tolist())]
    found = convert(Table.from_rows(["line", "cell"], rows, delimiter="\t"), [Column("cell", float, "")])
    if found.faults:
        return None
    return pd.Series(found.values["cell"].to_numpy(zero_copy_only=False), cells.index, dtype=float)


def detail_columns(people: pd.DataFrame) -> list[Score]:
    columns = []
    for name in people.columns[len(PLACE) :]:
        kind: type = str
        if pd.api.types.is_float_dtype(people[name]):
            kind = int if (people[name].dropna() % 1 == 0).all() else float
        columns.append(Score(name, participants.DETAILS.get(name, f"From {participants.FILE_NAME}."), kind))
    return columns
