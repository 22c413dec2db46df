"""`numbooth bids`: data folders as a BIDS dataset that can be shared as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.bids import overview, source_study
from analysis.bids.behaviour import behaviour_files
from analysis.bids.dataset import Dataset
from analysis.bids.dates import DateShift
from analysis.bids.details import SharedDetails, select_details
from analysis.bids.runs import (
    BidsRun,
    build_bids_runs,
    date_shift_for,
    label_for,
    refuse_collisions,
    refuse_possible_names,
)
from analysis.bids.sharing import count_real_people, reasons_to_leave_out, with_consent_forms
from analysis.bids.source_runs import conditions_path, source_files
from analysis.cohort.identities import Identities, Who, identify
from analysis.reading.discovery import data_folders
from analysis.reading.progress import track
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records import participants
from analysis.records.data_folder import records_for
from analysis.records.problems import Problem, Problems
from analysis.scorer import Scorer
from analysis.statistics.plan import find_study
from conditions.errors import NumboothError, counted_as, in_words
from conditions.study.folder import study_folder_for
from conditions.study.study_file import Sharing, Study
from conditions.tables.lab_columns import tidy_name

UNNAMED_STUDY = "Numbooth study"


@dataclass(frozen=True)
class _LabData:
    """Holds all that was read for an export, with the runs divided into those that may leave and those that may not."""

    paths: Sequence[Path]
    study: Study | None
    study_folder: Path | None
    sharing: Sharing
    scorers: Mapping[str, Scorer]
    identities: Identities
    dates: DateShift
    reasons_left_out: Mapping[Who, str]  # For each participant who may not be shared.
    shared_runs: Sequence[BidsRun]
    withheld_runs: Sequence[BidsRun]


def export(
    paths: Sequence[Path],
    out: Path,
    study_file: Path | None = None,
    *,
    eeg: Path | None = None,
    channel: str | None = None,
    with_notes: bool = False,
    free_text: bool = False,
    ids_are_codes: bool = False,
) -> tuple[list[str], list[Problem]]:
    """Write the runs in `paths` as a BIDS dataset into the folder `out`, or bring that dataset up to date.

    Args:
        paths: Data folders, or single runs' files.
        out: The dataset's folder.
        study_file: The study file, if it is not the one beside the data.
        eeg: A folder of recordings to add.
        channel: The photodiode's channel in those recordings.
        with_notes: Whether to share the operators' notes, which can name people.
        free_text: Whether to share what participants typed, which can name people too.
        ids_are_codes: Whether IDs with no digit may be shared.

    Returns:
        The lines that say what was written, and the errors and warnings about the input.
    """
    dataset = Dataset(out)
    problems = Problems()
    study_folder = study_folder_for(study_file)
    _refuse_unusable_eeg_options(dataset, eeg, channel)

    data = _read_lab_data(paths, study_file, study_folder, free_text, problems)
    labels_left_out = {label_for(participant) for participant, _ in data.reasons_left_out}
    left_out_lines = [f"Left out: {participant}, {why}." for (participant, _), why in data.reasons_left_out.items()]
    # Even with no run to share, the export goes on if it must remove someone from an earlier dataset.
    if not data.shared_runs and not (dataset.labels & labels_left_out):
        raise NumboothError(" ".join([f"Nobody's trials can be exported from {_listed(paths)}.", *left_out_lines]))
    refuse_collisions(run.participant for run in data.shared_runs)
    if not ids_are_codes:
        refuse_possible_names(run.participant for run in data.shared_runs if not run.is_simulated)

    details = select_details(_read_details(data, problems), data.sharing, with_notes)
    study_wide_files = _study_wide_files(data, details, dataset, problems, has_eeg=bool(eeg))
    longest_run_paths = [conditions_path(run).as_posix() for run in data.shared_runs]
    dataset.refuse_long_paths([*study_wide_files, *longest_run_paths])

    lines = [f"Wrote {counted_as(len(data.shared_runs), 'run')} to {out}.", *left_out_lines]
    lines += _describe_what_stays(data, details.withheld_columns)
    with dataset.drafting():
        dataset.add_to_draft(study_wide_files)
        scans = _write_behaviour(dataset, data, problems)
        if eeg:
            # Imported only here, since it loads Matplotlib.
            from analysis.bids.recordings import RecordingWriter

            booth_folder = data.study.folder if data.study else study_folder
            writer = RecordingWriter(dataset, channel, booth_folder, problems)
            writer.write_all(eeg, data.shared_runs, data.withheld_runs)
            scans |= writer.scans
            lines += writer.summary_lines()
        dataset.add_to_draft(overview.scans_files(scans))
        lines += dataset.put_draft_in_place(labels_left_out, problems)
    return lines, [problem for problem in problems.found if problem.severity != "note"]


def _refuse_unusable_eeg_options(dataset: Dataset, eeg: Path | None, channel: str | None) -> None:
    if channel and not eeg:
        raise NumboothError("--photodiode names a channel of the recordings, so it needs --eeg.")
    if eeg and not eeg.is_dir():
        raise NumboothError(f"There is no folder {eeg}. --eeg names the folder that holds the recordings.")
    if dataset.has_eeg and not eeg:
        raise NumboothError(
            f"{dataset.folder} holds EEG, which would be removed. Give --eeg again, or choose another --out."
        )


def _listed(paths: Sequence[Path]) -> str:
    return ", ".join(str(path) for path in paths)


def _read_lab_data(
    paths: Sequence[Path], study_file: Path | None, study_folder: Path | None, free_text: bool, problems: Problems
) -> _LabData:
    """Read the runs, and decide whose may be shared."""
    study, study_file = find_study(paths, study_file, problems, strict=False)
    sharing = study.file.share if study else Sharing()
    scorers = usable_scorers(study_folder, problems)
    tasks_and_forms = read_trials(
        with_consent_forms(paths),
        scorers,
        problems,
        progress=True,
        questionnaires=questionnaires_of(study, problems),
        free_text=free_text,
    )
    identities = identify(tasks_and_forms, paths, records_for(paths, study_file), problems, study=study)
    reasons_left_out = reasons_to_leave_out(identities, tasks_and_forms, study)
    if not identities.tasks:
        message = f"No trials were found in {_listed(paths)}."
        if problems.errors:
            message += f" {problems.errors[0].message}"
        raise NumboothError(message)

    dates = date_shift_for(identities.tasks)
    extra_columns = [tidy_name(name) for name in sharing.trial_columns]
    runs = build_bids_runs(identities, dates, extra_columns, problems)
    return _LabData(
        paths=paths,
        study=study,
        study_folder=study_folder,
        sharing=sharing,
        scorers=scorers,
        identities=identities,
        dates=dates,
        reasons_left_out=reasons_left_out,
        shared_runs=[run for run in runs if run.who not in reasons_left_out],
        withheld_runs=[run for run in runs if run.who in reasons_left_out],
    )


def _read_details(data: _LabData, problems: Problems) -> dict[str, dict[str, str]]:
    """Read participants.tsv in the data folders that the shared participants' runs come from."""
    shared_ids = [run.participant for run in data.shared_runs]
    all_runs = pd.concat([task_data.runs for task_data in data.identities.tasks.values()])
    their_runs = all_runs[all_runs["participant"].isin(shared_ids)]
    return participants.details_in(data_folders(data.paths, their_runs), problems)


def _study_wide_files(
    data: _LabData, details: SharedDetails, dataset: Dataset, problems: Problems, *, has_eeg: bool
) -> dict[str, str]:
    """Return the files that belong to no single run, by their paths in the dataset."""
    runs = data.shared_runs
    study_name = data.study.file.name if data.study else UNNAMED_STUDY
    left_out_count = count_real_people(data.reasons_left_out)
    files = overview.description_files(
        runs, study_name, dataset.earlier_description, left_out_count=left_out_count, has_eeg=has_eeg
    )
    people = sorted({run.who for run in runs})
    files |= overview.participants_files(people, data.identities.arms, details.table)
    files |= source_study.record_files(runs, data.identities.records, problems)

    tasks = {run.scorer.saved_as for run in runs}
    if data.study:
        tasks |= source_study.tasks_named_in(data.study)
        files |= source_study.study_files(data.study, data.scorers, problems)
        files |= source_study.task_sources(data.study.folder, tasks)
    elif data.study_folder:
        files |= source_study.task_sources(data.study_folder, tasks)
    return files


def _write_behaviour(dataset: Dataset, data: _LabData, problems: Problems) -> dict[str, BidsRun]:
    """Write each shared run's table and source files into the draft. Return the runs by the paths of their tables."""
    scans = {}
    for run in track(data.shared_runs, "Writing"):
        behaviour = behaviour_files(run)
        dataset.add_to_draft(behaviour.texts | source_files(run, data.dates, problems))
        scans[behaviour.table_path] = run
    return scans


def _describe_what_stays(data: _LabData, withheld_details: Sequence[str]) -> list[str]:
    """Return the lines that say what was not exported, and how to add it."""
    lines = []
    if withheld_details:
        names = in_words(withheld_details)
        lines.append(f"Not shared, of participants.tsv: {names}. The study file's [share] columns names what is.")

    plan = data.study.file.analysis if data.study else None
    covariates = [tidy_name(name) for name in plan.covariates] if plan else []
    for name in withheld_details:
        if tidy_name(name) in covariates:
            lines.append(
                f"The plan's covariate {name} is among them, so the contrasts cannot be repeated from the dataset."
            )

    withheld_columns = []
    for run in data.shared_runs:
        withheld_columns += run.withheld_columns
    if withheld_columns:
        names = in_words(dict.fromkeys(withheld_columns))
        lines.append(f"Not shared, of the trials: {names}. The study file's [share] trial_columns adds them.")

    if any(run.withholds_text for run in data.shared_runs):
        lines.append("What participants typed is withheld. --free-text adds it.")
    return lines
