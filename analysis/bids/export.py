"""`numbooth bids`: data folders as a BIDS dataset that can be shared as it is."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.bids import overview, source_study
from analysis.bids.behaviour import behaviour_files
from analysis.bids.dataset import Dataset
from analysis.bids.details import shared_details
from analysis.bids.runs import BidsRun, date_shift_for, label_for, refuse_collisions, runs_to_export
from analysis.bids.sharing import count_left_out, people_left_out, with_their_consent
from analysis.bids.source_runs import LIST_NAME, source_files, source_names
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

UNNAMED = "Numbooth study"


def export(
    paths: Sequence[Path],
    out: Path,
    study_file: Path | None = None,
    *,
    eeg: Path | None = None,
    channel: str | None = None,
    with_notes: bool = False,
    free_text: bool = False,
) -> tuple[list[str], list[Problem]]:
    """Returns what was written, and the errors and warnings about the input. `channel` is the photodiode's."""
    dataset, problems, study_folder = Dataset(out), Problems(), study_folder_for(study_file)
    _refuse_what_cannot_work(dataset, eeg, channel)
    study, study_file = find_study(paths, study_file, problems, strict=False)
    sharing, scorers = study.file.share if study else Sharing(), usable_scorers(study_folder, problems)
    read = read_trials(
        with_their_consent(paths),
        scorers,
        problems,
        progress=True,
        questionnaires=questionnaires_of(study, problems),
        free_text=free_text,
    )
    identities = identify(read, paths, records_for(paths, study_file), problems, study=study)
    left_out = people_left_out(identities, read, study)
    said = [f"Left out: {participant}, {why}." for (participant, _), why in left_out.items()]
    if not identities.tasks:
        causes = [one.message for one in problems.errors[:1]]
        raise NumboothError(" ".join([f"No trials were found in {', '.join(map(str, paths))}.", *causes]))

    dates = date_shift_for(identities.tasks)
    every = list(runs_to_export(identities, dates, [tidy_name(one) for one in sharing.trial_columns], problems))
    runs = [run for run in every if run.who not in left_out]
    labels_left_out = {label_for(participant) for participant, _ in left_out}
    if not runs and not dataset.labels & labels_left_out:
        raise NumboothError(" ".join([f"Nobody's trials can be exported from {', '.join(map(str, paths))}.", *said]))
    people = sorted({run.who for run in runs})
    refuse_collisions(participant for participant, _ in people)
    shared, columns_withheld = shared_details(_details_of(people, paths, identities, problems), sharing, with_notes)
    name = study.file.name if study else UNNAMED
    files = {
        **overview.description_files(
            runs, name, dataset.description, left_out=count_left_out(left_out), has_eeg=bool(eeg)
        ),
        **overview.participants_files(people, identities.arms, shared),
        **source_study.record_files(runs, identities.records, problems),
        **_study_folder(study, study_folder, runs, scorers, problems),
    }
    dataset.refuse_long_paths([*files, *(source_names(run).conditions(LIST_NAME).as_posix() for run in runs)])

    lines = [f"Wrote {counted_as(len(runs), 'run')} to {out}.", *said]
    lines += _what_stays(runs, columns_withheld, study)
    with dataset.drafting():
        dataset.write(files)
        scans = {}
        for run in track(runs, "Writing"):
            table, *_ = beh = behaviour_files(run)
            dataset.write(beh | source_files(run, dates, problems))
            scans[table] = run
        if eeg:
            from analysis.bids.recordings import RecordingWriter

            writer = RecordingWriter(dataset, channel, study.folder if study else study_folder, problems)
            writer.write_all(eeg, runs, withheld=[run for run in every if run.who in left_out])
            scans |= writer.scans
            lines += writer.said
        dataset.write(overview.scans_files(scans))
        lines += dataset.put_in_place(labels_left_out, problems)
    return lines, [problem for problem in problems.found if problem.severity != "note"]


def _refuse_what_cannot_work(dataset: Dataset, eeg: Path | None, channel: str | None) -> None:
    if channel and not eeg:
        raise NumboothError("--photodiode names a channel of the recordings, so it needs --eeg.")
    if eeg and not eeg.is_dir():
        raise NumboothError(f"There is no folder {eeg}. --eeg names the folder that holds the recordings.")
    if dataset.has_eeg and not eeg:
        raise NumboothError(
            f"{dataset.folder} holds EEG, which would be removed. Give --eeg again, or choose another --out."
        )


def _details_of(
    people: Sequence[Who], paths: Sequence[Path], identities: Identities, problems: Problems
) -> dict[str, dict[str, str]]:
    runs = pd.concat([data.runs for data in identities.tasks.values()])
    shared = runs[runs["participant"].isin([participant for participant, _ in people])]
    return participants.details_in(data_folders(paths, shared), problems)


def _study_folder(
    study: Study | None,
    study_folder: Path | None,
    runs: Sequence[BidsRun],
    scorers: Mapping[str, Scorer],
    problems: Problems,
) -> dict[str, str]:
    tasks = {run.scorer.saved_as for run in runs}
    if not study:
        return source_study.task_sources(study_folder, tasks) if study_folder else {}
    steps = (name for arm in study.file.arms for visit in study.visits(arm) for name in visit.steps)
    tasks |= {study.step(name).task for name in (*steps, *study.file.steps)}
    return source_study.study_files(study, scorers, problems) | source_study.task_sources(study.folder, tasks)


def _what_stays(runs: Sequence[BidsRun], details: Sequence[str], study: Study | None) -> Iterator[str]:
    """Say what was not exported, and how to add it."""
    if details:
        yield f"Not shared, of participants.tsv: {in_words(details)}. The study file's [share] columns names what is."
    plan = study.file.analysis if study else None
    for name in (name for name in details if plan and tidy_name(name) in map(tidy_name, plan.covariates)):
        yield f"The plan's covariate {name} is among them, so the contrasts cannot be repeated from the dataset."
    if columns := dict.fromkeys(name for run in runs for name in run.columns_withheld):
        yield f"Not shared, of the trials: {in_words(columns)}. The study file's [share] trial_columns adds them."
    if any(run.withholds_text for run in runs):
        yield "What participants typed is withheld. --free-text adds it."
