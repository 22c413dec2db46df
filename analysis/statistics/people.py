"""Who took part: each participant's arm, place in the roster, and details."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.cohort.identities import Identities, who_of
from analysis.reading.discovery import data_folders
from analysis.records import participants, roster
from analysis.records.data_folder import Records
from analysis.records.files import PARTICIPANTS, ROSTER
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from analysis.records.shared_ids import PERSON
from analysis.scorer import Score
from conditions.columns import Column
from conditions.config.ids import folded, skeleton
from conditions.errors import NumboothError
from conditions.tables.cells import MISSING, convert
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import readings
from conditions.tables.table import Table, unused_name

PLACE = (
    Score("arm", "Study arm.", str),
    Score("order", "The row of the Latin square, from the roster.", int),
    Score("key_mapping", "For steps whose keys are counterbalanced, from the roster.", str),
)
OLDEST_YEARS = 120
_CODES_FOR_MISSING = (-9, -99, -999, -9999, 99, 999, 9999)
_PADDED = re.compile(r"0\d+")


@dataclass(frozen=True)
class Roster:
    stream: str
    arms: Sequence[str]  # Row by row, under the names that they had when the study began.


@dataclass(frozen=True)
class People:
    table: pd.DataFrame  # By participant and whether they are simulated. It has those in a roster with no run, too.
    rosters: Sequence[Roster]
    deleted: Sequence[str]  # The arm of each person who withdrew and had their data deleted.


def people_of(paths: Sequence[Path], runs: pd.DataFrame, identities: Identities, problems: Problems) -> People:
    """List everyone who has one of these runs or a place in a roster."""
    tested = sorted(set(who_of(runs)))
    arms = [identities.arms.get(who) for who in tested]
    index = pd.MultiIndex.from_tuples(tested, names=PERSON)
    people = pd.DataFrame({"arm": arms, "order": None, "key_mapping": None}, index, dtype=object)
    folders, rosters, deleted = data_folders(paths, runs), [], dict[str, str]()
    found = {folder: entries for folder in folders if (entries := _roster_in(folder, identities.records, problems))}
    fullest: list[set[str]] = []
    for folder, entries in sorted(found.items(), key=lambda pair: -len(pair[1])):
        if not any(entries.keys() <= other for other in fullest):  # A copy of a roster, however old, counts once.
            fullest.append(set(entries))
            stream = next((entry.allocation_stream for entry in entries.values() if entry.allocation_stream), "")
            rosters.append(Roster(stream, [identities.records.arm_at_first(one.arm) for one in entries.values()]))
        is_whole = any(path.is_dir() and folder.is_relative_to(path) for path in paths)
        deleted |= {key: entry.arm for key, entry in entries.items() if entry.is_anonymous and is_whole}
        named = {key: entry for key, entry in entries.items() if not entry.is_anonymous}
        people = _with_roster(
            people, folder, named, ids=folders[folder], runs=runs, is_whole=is_whole, problems=problems
        )
    try:
        given = participants.details_in(folders, problems)
    except NumboothError as error:
        problems.add("error", PARTICIPANTS, f"{error} Nobody's details are in the results.")
        given = {}
    for (participant, _), person in identities.people.items():
        if not person.allows_use:
            given.pop(participant, None)
    details = _typed_details(given, [*PERSON, *people, "not_counted_because"], problems)
    return People(people.join(details, on="participant").sort_index(), rosters, list(deleted.values()))


def _roster_in(folder: Path, records: Records, problems: Problems) -> dict[str, roster.Entry]:
    path = folder / ROSTER
    try:
        return records.roster_in(folder) if path.exists() else {}
    except NumboothError as error:
        problems.add("warning", path, f"{error} Orders, key mappings and people without data are not in the results.")
        return {}


def _with_roster(
    people: pd.DataFrame,
    folder: Path,
    entries: Mapping[str, roster.Entry],
    *,
    ids: set[str],
    runs: pd.DataFrame,
    is_whole: bool,
    problems: Problems,
) -> pd.DataFrame:
    """Adds to `ids` those who have no run, where the whole folder was read."""
    path, rows = folder / ROSTER, people.to_dict("index")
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
    unlisted = {skeleton(one): one for one in in_study["participant"].unique() if folded(one) not in entries}
    for key, entry in entries.items():
        if key not in with_arm and (meant := unlisted.get(skeleton(key))):
            message = f"{entry.participant_id} has no data, and {meant} no row. If they are one, write {PREFIX}{meant}."
            problems.add("warning", path, message)
        elif is_whole and key not in with_arm:
            participant = spelt.get(key, entry.participant)
            rows[participant, simulated] = {"arm": entry.arm, "order": entry.order, "key_mapping": entry.key_mapping}
            ids.add(participant)
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=PERSON)).astype(object)


def _typed_details(given: Mapping[str, Mapping[str, str]], taken: Collection[str], problems: Problems) -> pd.DataFrame:
    """Without the notes. A column that holds only numbers becomes numbers."""
    texts, columns = pd.DataFrame.from_dict(dict(given), orient="index", dtype=object), dict[str, pd.Series]()
    for at, heading in enumerate(texts, 1):
        if not participants.NOTES.fullmatch(heading):
            name = tidy_name(heading) or f"column_{at}"
            cells = texts[heading].where(texts[heading] != participants.MISSING)
            numbers = _as_numbers(cells)
            is_code = any(_PADDED.fullmatch(cell) for cell in cells.dropna())
            name = unused_name(f"lab_{name}" if name in taken else name, columns)
            if numbers is None and (slips := slips_among_numbers(cells)):
                participant, cell = next(iter(slips.items()))
                message = (
                    f"Its {heading} is mostly numbers, but for {participant} it is '{cell}', so it counts as text."
                )
                problems.add("warning", PARTICIPANTS, message)
            if name == "age" and numbers is not None:
                for participant, age in impossible_numbers(name, numbers).items():
                    message = f"{participant}'s age, {age:g}, is no age in years. Correct it, or write n/a."
                    problems.add("warning", PARTICIPANTS, message)
            columns[name] = cells if numbers is None or is_code else numbers
    return pd.DataFrame(columns, index=texts.index.astype(object))


def slips_among_numbers(cells: pd.Series) -> dict[str, str]:
    """By participant, the cells that are words in a column that is mostly numbers."""
    given = {participant: cell for participant, cell in cells.dropna().items() if cell.casefold() not in MISSING}
    words = {participant: cell for participant, cell in given.items() if not readings(cell)}
    return words if 2 * len(words) < len(given) else {}


def impossible_numbers(name: str, values: pd.Series) -> pd.Series:
    """Give, by participant, the numbers of a detail that cannot be meant: a year for an age, or −99 for "unknown"."""
    values = values.dropna()
    if name == "age":
        return values[(values <= 0) | (values > OLDEST_YEARS)]
    codes, others = values[values.isin(_CODES_FOR_MISSING)], values[~values.isin(_CODES_FOR_MISSING)]
    is_far_out = codes.abs() > 3 * others.abs().max()
    is_alone_below_zero = (codes < 0) & (others.min() >= 0)
    return codes[is_far_out | is_alone_below_zero]


def _as_numbers(cells: pd.Series) -> pd.Series | None:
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
        columns.append(Score(name, participants.DETAILS.get(name, f"From {PARTICIPANTS}."), kind))
    return columns
