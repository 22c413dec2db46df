"""One run's place in a BIDS dataset, and its behavioural files."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.bids.sidecars import MISSING, sidecar, without_reserved_names
from analysis.forms.questionnaire import WITHHELD
from analysis.output.writing import json_text, table_text
from analysis.reading.events import read_events
from analysis.reading.problems import Problems
from analysis.reading.trials import TaskData
from analysis.scorer import Scorer
from analysis.summary import typed
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.run_format.meta import Meta, meta_beside, moment_of
from conditions.run_format.names import RunFiles
from conditions.tables.decoding import read_bytes
from conditions.tables.table import unused_name

_LEADING = {
    "onset": Column("onset", float, "The flip that opened the response window, from the start of the run."),
    "duration": Column("duration", float, "How long that screen was up."),
    "response_time": Column("response_time", float, "From the onset to the first press."),
}
_IN_THE_NAME = ("participant", "session", "run", "task")


def label_for(participant: str) -> str:
    """BIDS labels are ASCII letters and digits. Accents go, and other scripts become their code points."""
    plain = (char for char in unicodedata.normalize("NFKD", participant) if char.isalnum())
    return "".join(char if char.isascii() else f"u{ord(char):04x}" for char in plain) or "unnamed"


@dataclass(frozen=True, eq=False, kw_only=True)
class BidsRun:
    label: str
    session: int
    number: int
    scorer: Scorer
    source: Path
    site: str  # For the folder that it is from.
    meta: Meta | None
    trials: pd.DataFrame

    @property
    def stem(self) -> str:
        return f"sub-{self.label}_ses-{self.session}_task-{label_for(self.scorer.name)}_run-{self.number}"

    @property
    def withholds_text(self) -> bool:
        return not self.scorer.is_timed and bool((self.trials["free_text"] == WITHHELD).any())

    @property
    def sources(self) -> str:
        """The folder for its original files."""
        if RunFiles.of(self.source):
            return f"sourcedata/sub-{self.label}/ses-{self.session}/run-{self.number}"
        return f"sourcedata/{self.site}"


def sites_of(files: Iterable[str]) -> dict[Path, str]:
    """A name for each folder of other programs' files. Two sites' folders may both be called data."""
    sites: dict[Path, str] = {}
    for path in (Path(file) for file in files if not RunFiles.of(Path(file))):
        if path.parent not in sites:
            label = label_for(path.parent.name)
            free = unused_name(label.lower(), [name.lower() for name in sites.values()])  # Windows ignores case.
            sites[path.parent] = label + free.removeprefix(label.lower())
    return sites


def runs_of(data: TaskData, sites: Mapping[Path, str], problems: Problems) -> Iterator[BidsRun]:
    columns, taken = [column for column in data.columns if column.name not in _IN_THE_NAME], set()
    for index, rows in data.with_lab_names().groupby("run_index"):
        run = data.runs.iloc[index]
        label, session, number = label_for(run["participant"]), int(run["session"]), int(run["run"])
        while (label, session, number) in taken:  # Two booths can each have a run 1.
            number += 1
        taken.add((label, session, number))
        source, meta = Path(run["file"]), None
        try:
            meta = meta_beside(source, run["run_id"])
        except NumboothError as error:
            problems.add("error", source, str(error))
        trials = without_reserved_names(typed(rows.assign(arm=run["arm"]), columns))
        yield BidsRun(
            label=label,
            session=session,
            number=number,
            scorer=data.scorer,
            source=source,
            site=sites.get(source.parent, ""),
            meta=meta,
            trials=trials,
        )


def files_of(run: BidsRun, withheld: Collection[Path], problems: Problems) -> dict[str, str | bytes]:
    """Give a run's files by their paths in the dataset. An original that is `withheld` is not copied."""
    trials, meta, named = run.trials, run.meta, RunFiles.of(run.source)
    durations = [np.nan] * len(trials)
    try:
        if named and meta and named.events.exists():
            durations = _durations(trials, named.events, problems)
    except NumboothError as error:
        problems.add("error", run.source, str(error))
    leading = {"onset": _onsets(trials, meta), "duration": durations, "response_time": trials["rt_ms"] / 1000}
    table, suffix = pd.concat([pd.DataFrame(leading), trials.dropna(axis=1, how="all")], axis=1), "events"
    if table["onset"].isna().any():
        table, suffix = table.drop(columns=["onset", "duration"]), "beh"
    stem = f"sub-{run.label}/ses-{run.session}/beh/{run.stem}_{suffix}"
    originals = [run.source, *([named.events, named.meta] if named else [])]
    if run.withholds_text or run.source in withheld or not (named or run.scorer.is_timed):
        originals.remove(run.source)  # A combined file may hold other people's text.
    if named and meta and meta.conditions_file:
        originals.append(named.conditions(meta.conditions_file))
    return {
        f"{stem}.tsv": table_text(table, "\t", MISSING),
        f"{stem}.json": json_text(sidecar(run.scorer, meta, table.columns, _LEADING)),
        **{f"{run.sources}/{path.name}": read_bytes(path) for path in originals if path.exists()},
    }


def _onsets(trials: pd.DataFrame, meta: Meta | None) -> pd.Series:
    """Segments laid on one time line, by their start times or failing that end to end."""
    segments, onsets = trials["segment"].fillna(1), trials["onset_s"].copy()
    starts = {one.segment: moment_of(one.started_at) for one in meta.segments} if meta else {}
    end_s = 0.0
    for segment in sorted(segments.unique()):
        rows = (segments == segment).to_numpy(dtype=bool)
        elapsed_s = (starts[segment] - starts[1]).total_seconds() if segment in starts else 0
        onsets[rows] += max(end_s, elapsed_s)
        end_s = max(end_s, onsets[rows].max())
    return onsets


def _durations(trials: pd.DataFrame, events_file: Path, problems: Problems) -> list[float]:
    events = read_events(events_file, problems).dropna(subset="duration_s")
    lasted = dict(
        zip(zip(events["segment"], events["onset_s"].round(4), strict=True), events["duration_s"], strict=True)
    )
    return [lasted.get(key, np.nan) for key in zip(trials["segment"], trials["onset_s"].round(4), strict=True)]
