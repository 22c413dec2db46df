"""Deciding whose data may be shared."""

from collections import Counter
from collections.abc import Mapping, Sequence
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
from conditions.forms.texts import Statement, read_consent
from conditions.study.study_file import Study

SIMULATED = "who is simulated, beside real people"
Tick = tuple[Statement, bool]  # An optional statement, and whether it was ticked.


def with_their_consent(paths: Sequence[Path]) -> list[Path]:
    """Add, where single runs' files were named, the consent forms that lie beside them."""
    named = {(data_folder_of(path), run.participant) for path in paths if (run := RunFiles.of(path))}
    forms = (run.trials for folder, who in sorted(named) for run in runs_of(folder, who, CONSENT.name))
    return [*paths, *(form for form in forms if form.is_file())]


def people_left_out(identities: Identities, read: Mapping[str, TaskData], study: Study | None) -> dict[Who, str]:
    """List those with data who may not be shared, each with the reason."""
    tested = sorted({who for data in identities.tasks.values() for who in who_of(data.runs)})
    has_real_people = any(not is_simulated for _, is_simulated in tested)
    forms = _last_forms(identities, read)
    is_consent_asked = bool(study and any(step.consent for step in study.file.steps.values()))
    reasons = {}
    for who in tested:
        person, is_simulated = identities.people[who], who[1]
        if is_simulated and has_real_people:
            reasons[who] = SIMULATED
        elif who in identities.shared_ids:
            reasons[who] = "whose ID seems to be more than one person's"
        elif person.has_left:
            reasons[who] = "who withdrew" if person.withdrawal else "who declined a consent form"
        elif who in forms:
            reasons[who] = _why_consent_is_not_enough(forms[who])
        elif not is_simulated and (is_consent_asked or any(not simulated for _, simulated in forms)):
            reasons[who] = "whose consent is not among the data"
    return {who: reason for who, reason in reasons.items() if reason}


def count_left_out(left_out: Mapping[Who, str]) -> int:
    """Count the real people among them. That number is all that a dataset says of them."""
    reasons = Counter(left_out.values())
    return reasons.total() - reasons[SIMULATED]


def _last_forms(identities: Identities, read: Mapping[str, TaskData]) -> dict[Who, pd.DataFrame]:
    """Each person's last decision on each consent form, with its file."""
    if identities.consents.empty:
        return {}
    data = read[CONSENT.name]
    files = data.runs["file"].to_numpy()[data.all_trials()["run_index"]]  # In the order of consent.csv.
    last = identities.consents.assign(file=files).drop_duplicates(["participant", "simulated", "step"], keep="last")
    return {(who, int(simulated)): own for (who, simulated), own in last.groupby(["participant", "simulated"])}


def _why_consent_is_not_enough(forms: pd.DataFrame) -> str:
    """Empty if it is enough."""
    try:
        ticks = [tick for form in forms.itertuples() for tick in _ticks(Path(form.file), form.ticked)]
    except NumboothError as error:
        return f"whose consent to sharing cannot be told ({str(error).rstrip('.')})"
    if about_sharing := [is_ticked for statement, is_ticked in ticks if statement.allows_sharing]:
        return "" if all(about_sharing) else "who did not tick the statement that allows sharing"
    # With no [share] statement, any optional one may be the one about sharing.
    return "" if all(is_ticked for _, is_ticked in ticks) else "who left an optional statement unticked"


def _ticks(trials_file: Path, ticked: object) -> list[Tick]:
    """By the run's own copy of the text, since the study's may have changed."""
    named, meta = RunFiles.of(trials_file), meta_beside(trials_file)
    if not (named and meta and meta.conditions_file):
        raise NumboothError(f"the meta.json of {trials_file} is missing")
    numbers = ticked.split("|") if isinstance(ticked, str) else []
    statements = read_consent(named.conditions(meta.conditions_file)).statements
    return [(one, str(one.number) in numbers) for one in statements if not one.is_required]
