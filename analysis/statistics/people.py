"""Who took part: each participant's arm, place in the roster, and details."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import pandas as pd

from analysis.cohort.identities import Identities, Who, who_of
from analysis.reading.discovery import data_folders
from analysis.records import participants
from analysis.records.data_folder import Records
from analysis.records.files import PARTICIPANTS, ROSTER
from analysis.records.problems import Problems
from analysis.records.roster import RosterEntry
from analysis.records.run_format.names import PREFIX
from analysis.records.shared_ids import PARTICIPANT_KEYS
from analysis.scorer import Score
from conditions.columns import Column
from conditions.config.ids import folded, lookalike_key
from conditions.errors import NumboothError
from conditions.tables.cells import MISSING_TEXTS, convert
from conditions.tables.lab_columns import tidy_name
from conditions.tables.numerals import possible_numbers
from conditions.tables.table import Table, unused_name

ROSTER_COLUMNS = (
    Score("arm", "Study arm.", str),
    Score("order", "The row of the Latin square, from the roster.", int),
    Score("key_mapping", "For steps whose keys are counterbalanced, from the roster.", str),
)
_ROSTER_NAMES = [column.name for column in ROSTER_COLUMNS]
_TAKEN_NAMES = (*PARTICIPANT_KEYS, *_ROSTER_NAMES, "not_counted_because")  # A detail of such a name becomes lab_<name>.

OLDEST_YEARS = 120
_CODES_FOR_MISSING = (-9, -99, -999, -9999, 99, 999, 9999)
_FAR_OUT_TIMES = 3  # Such a code is far out if it is over so many times as large as any other value.
_LEADING_ZERO = re.compile(r"0\d+")

_Entries = Mapping[str, RosterEntry]  # The rows of one roster, by folded ID.


@dataclass(frozen=True)
class Roster:
    """Holds what the report needs to check a roster against the study's random sequence."""

    stream: str  # The booth whose sequence it follows, or "".
    arms: Sequence[str]  # Row by row, under the names that they had when the study began.
    strata: Sequence[str | None]  # Row by row.


@dataclass(frozen=True)
class People:
    """Holds everyone who took part."""

    table: pd.DataFrame  # By participant and whether they are simulated: ROSTER_COLUMNS, and then the details.
    rosters: Sequence[Roster]
    deleted: Sequence[str]  # The arm of each participant who withdrew and had their data deleted.


@dataclass(frozen=True)
class _Place:
    """A participant's cells of ROSTER_COLUMNS."""

    arm: str | None
    order: int | None = None
    key_mapping: str | None = None


def people_of(paths: Sequence[Path], runs: pd.DataFrame, identities: Identities, problems: Problems) -> People:
    """List everyone who has one of these runs or a place in a roster."""
    ids_by_folder = data_folders(paths, runs)
    rosters = _read_rosters(ids_by_folder, identities.records, problems)
    places = {who: _Place(identities.arms.get(who)) for who in sorted(set(who_of(runs)))}
    arms_of_deleted: dict[str, str] = {}
    for folder, entries in rosters.items():
        ids = ids_by_folder[folder]
        named_entries = {key: entry for key, entry in entries.items() if not entry.is_anonymous}
        places |= _places_of_tested(places, ids, named_entries, folder / ROSTER, problems)
        untested = _places_of_untested(runs, ids, named_entries, folder / ROSTER, problems)
        # Where only part of a data folder was read, the rest of its roster is not part of this analysis.
        if any(path.is_dir() and folder.is_relative_to(path) for path in paths):
            places |= untested
            ids_by_folder[folder] = ids | {participant for participant, _ in untested}
            arms_of_deleted |= {key: entry.arm for key, entry in entries.items() if entry.is_anonymous}

    index = pd.MultiIndex.from_tuples(places, names=PARTICIPANT_KEYS)
    table = pd.DataFrame([astuple(place) for place in places.values()], index, _ROSTER_NAMES, dtype=object)
    details = _read_details(ids_by_folder, identities, problems)
    return People(
        table=table.join(details, on="participant").sort_index(),
        rosters=_distinct_rosters(rosters.values(), identities.records),
        deleted=list(arms_of_deleted.values()),
    )


def _read_rosters(folders: Collection[Path], records: Records, problems: Problems) -> dict[Path, _Entries]:
    """Read the roster of each folder that has one. The longest comes first."""
    rosters = {}
    for folder in folders:
        path = folder / ROSTER
        if not path.exists():
            continue
        try:
            entries = records.roster_in(folder)
        except NumboothError as error:
            message = f"{error} Orders, key mappings and people without data are not in the results."
            problems.add("warning", path, message)
            continue
        if entries:
            rosters[folder] = entries
    longest_first = sorted(rosters, key=lambda folder: len(rosters[folder]), reverse=True)
    return {folder: rosters[folder] for folder in longest_first}


def _distinct_rosters(longest_first: Collection[_Entries], records: Records) -> list[Roster]:
    """Describe each roster once, however many copies of it there are, and however old they are."""
    originals: list[_Entries] = []
    for entries in longest_first:
        is_a_copy = any(entries.keys() <= original.keys() for original in originals)
        if not is_a_copy:
            originals.append(entries)
    rosters = []
    for entries in originals:
        streams = [entry.allocation_stream for entry in entries.values() if entry.allocation_stream]
        arms = [records.arm_at_first(entry.arm) for entry in entries.values()]
        rosters.append(Roster(streams[0] if streams else "", arms, [entry.stratum for entry in entries.values()]))
    return rosters


def _places_of_tested(
    places: Mapping[Who, _Place], ids: Collection[str], entries: _Entries, roster_file: Path, problems: Problems
) -> dict[Who, _Place]:
    """Add the roster's order and key mapping to the places of these IDs. Their arm stays that of their runs."""
    completed = {}
    for (participant, simulated), place in places.items():
        if participant not in ids or folded(participant) not in entries:
            continue
        entry = entries[folded(participant)]
        if place.arm is not None and place.arm != entry.arm:
            message = f"It has {participant} in arm {entry.arm}, but their runs say {place.arm}, which was used."
            problems.add("warning", roster_file, message)
        completed[participant, simulated] = _Place(place.arm, entry.order, entry.key_mapping)
    return completed


def _places_of_untested(
    runs: pd.DataFrame, ids: Collection[str], entries: _Entries, roster_file: Path, problems: Problems
) -> dict[Who, _Place]:
    """Return the places of those in a roster who have no run in an arm. `ids` are those with runs in its folder.

    A row that looks like a mistyped ID gets a warning instead.
    """
    runs_in_arms = runs[runs["arm"].notna()]
    tested = {folded(participant) for participant in runs_in_arms["participant"].unique()}
    runs_in_folder = runs_in_arms[runs_in_arms["participant"].isin(ids)]
    # A roster does not say whether its participants are simulated, so the runs beside it decide.
    simulated = int(len(runs_in_folder) > 0 and runs_in_folder["simulated"].all())
    spellings = {folded(participant): participant for participant in ids}
    unlisted_by_skeleton = {
        lookalike_key(participant): participant
        for participant in runs_in_folder["participant"].unique()
        if folded(participant) not in entries
    }

    places = {}
    for key, entry in entries.items():
        if key in tested:
            continue
        meant = unlisted_by_skeleton.get(lookalike_key(key))
        if meant:
            message = f"{entry.participant_id} has no data, and {meant} no row. If they are one, write {PREFIX}{meant}."
            problems.add("warning", roster_file, message)
        else:
            participant = spellings.get(key, entry.participant)
            places[participant, simulated] = _Place(entry.arm, entry.order, entry.key_mapping)
    return places


def _read_details(
    ids_by_folder: Mapping[Path, Collection[str]], identities: Identities, problems: Problems
) -> pd.DataFrame:
    """Return the details by participant, without the notes, and without anyone whose data may not be used."""
    try:
        details = participants.details_in(ids_by_folder, problems)
    except NumboothError as error:
        problems.add("error", PARTICIPANTS, f"{error} Nobody's details are in the results.")
        details = {}
    for (participant, _), person in identities.people.items():
        if not person.allows_use:
            details.pop(participant, None)

    texts = pd.DataFrame.from_dict(dict(details), orient="index", dtype=object)
    columns: dict[str, pd.Series] = {}
    for position, heading in enumerate(texts, start=1):
        if participants.NOTES.fullmatch(heading):
            continue
        name = tidy_name(heading) or f"column_{position}"
        name = unused_name(f"lab_{name}" if name in _TAKEN_NAMES else name, columns)
        cells = texts[heading].where(texts[heading] != participants.MISSING)
        columns[name] = _as_numbers_or_text(cells, heading, name, problems)
    return pd.DataFrame(columns, index=texts.index.astype(object))


def _as_numbers_or_text(cells: pd.Series, heading: str, name: str, problems: Problems) -> pd.Series:
    """Return a detail as numbers if it holds only numbers, and otherwise as text. Warn of what looks like a slip."""
    numbers = _as_numbers(cells)
    if numbers is None:
        slips = list(slips_among_numbers(cells).items())
        if slips:
            participant, cell = slips[0]
            message = f"Its {heading} is mostly numbers, but for {participant} it is '{cell}', so it counts as text."
            problems.add("warning", PARTICIPANTS, message)
        return cells
    if name == "age":
        for participant, age in impossible_numbers(name, numbers).items():
            message = f"{participant}'s age, {age:g}, is no age in years. Correct it, or write n/a."
            problems.add("warning", PARTICIPANTS, message)
    holds_codes = any(_LEADING_ZERO.fullmatch(cell) for cell in cells.dropna())  # Such as 007.
    return cells if holds_codes else numbers


def _as_numbers(cells: pd.Series) -> pd.Series | None:
    """Read a column as any table's numbers are read. Return None unless every cell is a number or missing."""
    # The line's number keeps a row with an empty cell from being a blank row.
    rows = [(line, [str(line), cell]) for line, cell in enumerate(cells.fillna("").tolist())]
    converted = convert(Table.from_rows(["line", "cell"], rows, delimiter="\t"), [Column("cell", float, "")])
    if converted.faults:
        return None
    return pd.Series(converted.values["cell"].to_numpy(zero_copy_only=False), cells.index, dtype=float)


def slips_among_numbers(cells: pd.Series) -> dict[str, str]:
    """Return, by participant, the cells that are words in a column that is mostly numbers."""
    filled = {participant: cell for participant, cell in cells.dropna().items() if cell.casefold() not in MISSING_TEXTS}
    words = {participant: cell for participant, cell in filled.items() if not possible_numbers(cell)}
    is_mostly_numbers = 2 * len(words) < len(filled)
    return words if is_mostly_numbers else {}


def impossible_numbers(name: str, values: pd.Series) -> pd.Series:
    """Return, by participant, a detail's numbers that cannot be meant: a year for an age, or −99 for "unknown"."""
    values = values.dropna()
    if name == "age":
        return values[(values <= 0) | (values > OLDEST_YEARS)]
    is_like_a_code = values.isin(_CODES_FOR_MISSING)
    codes = values[is_like_a_code]
    others = values[~is_like_a_code]
    is_far_out = codes.abs() > _FAR_OUT_TIMES * others.abs().max()
    is_alone_below_zero = (codes < 0) & (others.min() >= 0)
    return codes[is_far_out | is_alone_below_zero]


def describe_details(people: pd.DataFrame) -> list[Score]:
    """Describe the columns that follow ROSTER_COLUMNS in a table of people."""
    columns = []
    for name in people.columns[len(ROSTER_COLUMNS) :]:
        kind: type = str
        if pd.api.types.is_float_dtype(people[name]):
            is_whole = (people[name].dropna() % 1 == 0).all()
            kind = int if is_whole else float
        columns.append(Score(name, participants.DETAILS.get(name, f"From {PARTICIPANTS}."), kind))
    return columns
