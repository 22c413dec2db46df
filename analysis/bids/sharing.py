"""Deciding whose data may be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.cohort.identities import Identities, Who, who_of
from analysis.reading.trials import TaskData
from analysis.records.data_folder import data_folder_of
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.records.saved_runs import runs_of
from analysis.scoring.unscored_forms import CONSENT
from conditions.errors import NumboothError
from conditions.forms.texts import read_consent
from conditions.study.study_file import Study

SIMULATED_AMONG_REAL = "who is simulated, beside real people"


@dataclass(frozen=True)
class _OptionalStatement:
    """Says what a participant did with one optional statement of a consent form."""

    allows_sharing: bool
    is_ticked: bool


def with_consent_forms(paths: Sequence[Path]) -> list[Path]:
    """Return the paths and, where single runs' files were named, those participants' consent forms."""
    folders_and_ids = set()
    for path in paths:
        run_files = RunFiles.of(path)
        if run_files:
            folders_and_ids.add((data_folder_of(path), run_files.participant))

    consent_files = []
    for data_folder, participant in sorted(folders_and_ids):
        for consent_run in runs_of(data_folder, participant, CONSENT.name):
            if consent_run.trials.is_file():
                consent_files.append(consent_run.trials)
    return [*paths, *consent_files]


def reasons_to_leave_out(
    identities: Identities, tasks_and_forms: Mapping[str, TaskData], study: Study | None
) -> dict[Who, str]:
    """Return the participants who have data but may not be shared, each with the reason."""
    tested = set()
    for task_data in identities.tasks.values():
        tested.update(who_of(task_data.runs))
    has_real_people = any(not is_simulated for _, is_simulated in tested)

    consent_forms = _last_consent_forms(identities, tasks_and_forms)
    study_asks_consent = study is not None and any(step.consent for step in study.file.steps.values())
    someone_real_was_asked = any(not is_simulated for _, is_simulated in consent_forms)
    needs_consent = study_asks_consent or someone_real_was_asked

    reasons = {}
    for who in sorted(tested):
        _, is_simulated = who
        person = identities.people[who]
        if is_simulated and has_real_people:
            reasons[who] = SIMULATED_AMONG_REAL
        elif who in identities.shared_ids:
            reasons[who] = "whose ID seems to be more than one person's"
        elif person.has_left:
            reasons[who] = "who withdrew" if person.withdrawal else "who declined a consent form"
        elif who in consent_forms:
            shortfall = _why_consent_is_not_enough(consent_forms[who])
            if shortfall:
                reasons[who] = shortfall
        elif needs_consent and not is_simulated:
            reasons[who] = "whose consent is not among the data"
    return reasons


def count_real_people(reasons_left_out: Mapping[Who, str]) -> int:
    """Count the real people among those who were left out. That number is all that a dataset says of them."""
    return sum(reason != SIMULATED_AMONG_REAL for reason in reasons_left_out.values())


def _last_consent_forms(identities: Identities, tasks_and_forms: Mapping[str, TaskData]) -> dict[Who, pd.DataFrame]:
    """Return, for each participant, the row of their last decision on each consent form, with its `file`."""
    if identities.consents.empty:
        return {}
    consent_data = tasks_and_forms[CONSENT.name]
    run_of_each_row = consent_data.all_trials()["run_index"]  # In the order of consent.csv.
    file_of_each_row = consent_data.runs["file"].to_numpy()[run_of_each_row]
    decisions = identities.consents.assign(file=file_of_each_row)
    last_decisions = decisions.drop_duplicates(["participant", "simulated", "step"], keep="last")

    forms = {}
    for (participant, simulated), rows in last_decisions.groupby(["participant", "simulated"]):
        forms[participant, int(simulated)] = rows
    return forms


def _why_consent_is_not_enough(forms: pd.DataFrame) -> str | None:
    """Return why a participant's consent does not cover sharing, or None if it does."""
    statements = []
    try:
        for form in forms.itertuples():
            statements += _optional_statements(Path(form.file), form.ticked)
    except NumboothError as error:
        return f"whose consent to sharing cannot be told ({str(error).rstrip('.')})"

    about_sharing = [statement for statement in statements if statement.allows_sharing]
    if about_sharing:
        if all(statement.is_ticked for statement in about_sharing):
            return None
        return "who did not tick the statement that allows sharing"
    # With no [share] statement, any optional statement may be the one about sharing.
    if all(statement.is_ticked for statement in statements):
        return None
    return "who left an optional statement unticked"


def _optional_statements(trials_file: Path, ticked_cell: object) -> list[_OptionalStatement]:
    """List a form's optional statements from the run's own copy of the text, since the study's may have changed."""
    run_files = RunFiles.of(trials_file)
    meta = meta_beside(trials_file)
    if not (run_files and meta and meta.conditions_file):
        raise NumboothError(f"the meta.json of {trials_file} is missing")
    ticked_numbers = ticked_cell.split("|") if isinstance(ticked_cell, str) else []
    consent = read_consent(run_files.conditions(meta.conditions_file))
    return [
        _OptionalStatement(allows_sharing=statement.allows_sharing, is_ticked=str(statement.number) in ticked_numbers)
        for statement in consent.statements
        if not statement.is_required
    ]
