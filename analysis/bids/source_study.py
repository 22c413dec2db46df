"""sourcedata: the study file, the settings, a lab's own tasks and the study's records, without what was typed in."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from analysis.bids import allowed
from analysis.bids.dates import EARLIEST
from analysis.bids.runs import BidsRun
from analysis.bids.source_runs import shared_list
from analysis.output.writing import table_text
from analysis.records.amendments import Amendment
from analysis.records.corrections import Correction
from analysis.records.data_folder import Records
from analysis.records.files import AMENDMENTS, CORRECTIONS, ROSTER
from analysis.records.location import DATA_IN_AN_EXPORT
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from analysis.scorer import Scorer
from conditions.config.ids import folded
from conditions.config.toml_files import path_from, read_toml
from conditions.errors import NumboothError
from conditions.registry import lab_tasks
from conditions.study.fingerprints import task_files
from conditions.study.folder import STUDY_FILE
from conditions.study.study_file import Step, Study
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.reading import names_of

SOURCE = DATA_IN_AN_EXPORT.parent.as_posix()
NOT_SHARED = "not shared"
_STAND_IN = "files/not-shared.txt"
_STAND_IN_TEXT = "Not shared\n\nThis step was a page or a consent form. Its text stays in the lab.\n"


def study_files(study: Study, scorers: Mapping[str, Scorer], problems: Problems) -> dict[str, str]:
    """Give the study file, without its comments and paths, and the lists that its steps name."""
    content = allowed.only(study.file.model_dump(mode="json", exclude_unset=True, exclude_none=True), allowed.STUDY)
    steps: dict[str, dict[str, Any]] = {}
    files = {}
    for number, (name, step) in enumerate(study.file.steps.items(), 1):
        if step.page or step.consent:
            steps[name], files[_STAND_IN] = {"page": _STAND_IN}, _STAND_IN_TEXT
            continue
        steps[name] = {} if step.questionnaire else {"task": step.task, "protocol": step.protocol}
        steps[name]["settings"] = allowed.without_paths(step.settings)
        if step.conditions:
            # A questionnaire is known by the name of its file.
            file = f"files/{step.scored_as if step.questionnaire else f'list-{number}'}.csv"
            steps[name]["questionnaire" if step.questionnaire else "conditions"] = file
            files |= _list_of(step, file, study, scorers, problems)
    files[STUDY_FILE] = tomlkit.dumps(content | {"steps": steps})
    return {f"{SOURCE}/{name}": text for name, text in files.items()}


def _list_of(step: Step, name: str, study: Study, scorers: Mapping[str, Scorer], problems: Problems) -> dict[str, str]:
    path = path_from(step.conditions or "", study.folder)
    headings = names_of(scorers[step.task].columns) if step.task in scorers else ()
    try:
        return {name: shared_list(path, headings, is_questionnaire=bool(step.questionnaire))}
    except NumboothError as error:
        problems.add("warning", path, f"{error} It is not in the dataset.")
        return {}


def task_sources(study_folder: Path, tasks: Collection[str]) -> dict[str, str]:
    """Give the study folder's settings for these tasks, and the code of those that are the lab's own."""
    paths = [study_folder / "conditions" / task / "settings.toml" for task in tasks]
    for folder in (folder for task, folder in lab_tasks(study_folder).items() if task in tasks):
        paths += [*task_files(folder), folder / "scoring.py", folder / "settings.toml"]
    files = {}
    for path in (path for path in paths if path.is_file() and path.suffix in allowed.TASK_FILES):
        is_code = path.suffix == ".py"
        text = _code(path, study_folder) if is_code else tomlkit.dumps(allowed.without_paths(read_toml(path)))
        files[f"{SOURCE}/{path.relative_to(study_folder).as_posix()}"] = text
    return files


def _code(path: Path, study_folder: Path) -> str:
    """Code cannot be rewritten safely, so code that names one of the lab's folders is refused."""
    text = decode(read_bytes(path))[0]
    folders = [
        folder.as_posix().casefold() for folder in (study_folder.resolve(), Path.home()) if len(folder.parts) > 2
    ]
    for number, line in enumerate(text.splitlines(), 1):
        if any(folder in line.replace("\\\\", "/").replace("\\", "/").casefold() for folder in folders):
            raise NumboothError(
                f"Line {number} of {path} names a folder of this computer, which would be shared with the code. Count "
                "the path from Path(__file__).parent, or take it out."
            )
    return text


def record_files(runs: Sequence[BidsRun], records: Records, problems: Problems) -> dict[str, str]:
    """Give as much of the roster, the corrections and the amendments as the figures depend on."""
    tables = {
        ROSTER: list(_places(runs, records, problems)),
        CORRECTIONS: [asdict(one) for one in dict.fromkeys(_exclusions(runs, records))],
        AMENDMENTS: [asdict(one) for one in _changes_of_arms(records)],
    }
    return {
        (DATA_IN_AN_EXPORT / name).as_posix(): table_text(pd.DataFrame(rows, dtype=object), "\t")
        for name, rows in tables.items()
        if rows
    }


def _places(runs: Sequence[BidsRun], records: Records, problems: Problems) -> Iterator[dict[str, object]]:
    labels = {folded(run.who[0]): run.label for run in runs}
    for folder in records.folders:
        try:
            roster = records.roster_in(folder)
        except NumboothError as error:
            problems.add("warning", folder / ROSTER, f"{error} Its orders and key mappings are not in the dataset.")
            continue
        for who, entry in roster.items():
            if label := labels.pop(who, None):
                place = allowed.only(asdict(entry), ("arm", "order", "key_mapping", "visits_done"))
                yield {"participant_id": PREFIX + label, **place}


def _exclusions(runs: Sequence[BidsRun], records: Records) -> Iterator[Correction]:
    for run in (run for run in runs if run.is_excluded):
        run_ids = None if records.person(run.who[0]).exclusion else run.run_id
        yield Correction(
            participant_id=PREFIX + run.label, time=None, action="exclude", reason=NOT_SHARED, run_ids=run_ids
        )


def _changes_of_arms(records: Records) -> Iterator[Amendment]:
    for number, one in enumerate(records.amendments):
        if one.arms_renamed or one.arms_closed:
            changes = [f"The arm {old} is now called {new}." for old, new in one.new_arm_names.items()]
            changes += [f"The arm {arm} was taken out." for arm in (one.arms_closed or "").split()]
            yield Amendment(
                time=EARLIEST.replace(year=EARLIEST.year + number).isoformat(),  # Only their order is kept.
                reason=NOT_SHARED,
                changes=" ".join(changes),
                enrolled=one.enrolled,
                arms_renamed=one.arms_renamed,
                arms_closed=one.arms_closed,
            )
