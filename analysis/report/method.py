"""The Method section: what was done, as the study file, the roster and the runs record it."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import pandas as pd

from analysis.cohort import timepoints
from analysis.cohort.rules import Rules
from analysis.cohort.tally import runs_sentences, times_sentences
from analysis.records.problems import Problems
from analysis.report import opening, procedures
from analysis.report.formatting import in_a_sentence, number
from analysis.report.headline import has_unused_covariates, outcome_name
from analysis.scoring.trimming import LAPSE_OVER_MEDIANS, LAPSE_OVER_S
from analysis.statistics.contrasts import Comparison
from analysis.statistics.sample import Measure, Sample
from conditions.errors import counted_as, in_words
from conditions.study.allocation import arm_sequence
from conditions.study.study_file import Study, Visit

_DEVICES = {"keyboard": "keyboard", "window": "keyboard without hardware timing", "mouse": "mouse or touch"}


def method(
    comparison: Comparison, metas: Mapping[Measure, procedures.Metas], flags: Mapping[str, str], problems: Problems
) -> dict[str, list[str]]:
    """Paragraphs by heading."""
    sample = comparison.sample
    # It describes the runs that count.
    measures = [measure for measure in sample.measures if len(measure.runs)]
    metas = {one: {at: meta for at, meta in metas[one].items() if at in one.runs.index} for one in measures}
    every_meta = [meta for own in metas.values() for meta in own.values()]
    parts = {
        "Participants": [" ".join([*_participants(comparison), *_consent(sample)])],
        "Randomisation": [_randomisation(sample)],
        "Schedule": [*_schedule(sample), " ".join(_intervals(sample))],
        "Amendments": list(_amendments(sample)),
        "Apparatus": [f"{procedures.apparatus(every_meta)} {_devices(sample)}".strip()],
    }
    for measure in measures:
        texts = procedures.procedure(measure.scorer, measure.runs, metas[measure], problems)
        parts.setdefault(measure.title, []).extend([*texts, procedures.keys(measure.scorer, metas[measure])])
    parts |= {"Exclusions": [" ".join(_exclusions(comparison, flags))], "Analysis": list(_analysis(comparison))}
    return {name: kept for name, texts in parts.items() if (kept := list(filter(None, texts)))}


def _participants(comparison: Comparison) -> Iterator[str]:
    sample = comparison.sample
    who = counted_as(len(sample.members), "model participant" if sample.simulated else "participant")
    arms = [f"{len(sample.counted(sample.in_arm(arm)))} in the {arm} arm" for arm in sample.arms]
    yield f"The sample had {who}, {in_words(arms)}." if len(arms) > 1 else f"The sample had {who}."
    if withdrew := len(sample.withdrawn & set(sample.members.index)):
        yield f"Of these, {withdrew} withdrew, and their data until then were kept."
    if left_out := sample.left_out(sample.enrolled):
        yield f"Not in the sample: {'; '.join(left_out)}."
    if sample.deleted:
        yield f"Another {len(sample.deleted)} withdrew after the allocation and had their data deleted."
    for name, values in opening.described(comparison).items():
        label, known = name.replace("_", " ").capitalize(), values.dropna()
        unknown = f", and was not recorded for {len(values) - len(known)}" if len(known) < len(values) else ""
        if pd.api.types.is_float_dtype(values):
            figures = f"M = {number(known.mean(), decimals=1)}, SD = {number(known.std(), decimals=1)}"
            yield f"{label} ranged from {known.min():g} to {known.max():g} ({figures}){unknown}."
        elif len(counts := opening.categories(known).value_counts()) <= opening.MOST_CATEGORIES:
            yield f"{label} was {in_words(f'{level} for {count}' for level, count in counts.items())}{unknown}."


def _consent(sample: Sample) -> Iterator[str]:
    agreed = sample.consents[
        (sample.consents["consented"] == 1) & sample.consents["participant"].isin(sample.members.index)
    ]
    if len(agreed):
        count = agreed["participant"].nunique()
        who = "All" if count == len(sample.members) else f"{count} of the {len(sample.members)}"
        yield f"{who} gave consent on the screen (text version {in_words(sorted(set(agreed['text_version'])))})."
    if sample.declined_at_the_start:
        yield f"Another {sample.declined_at_the_start} declined."


def _amendments(sample: Sample) -> Iterator[str]:
    for amendment in sample.identities.records.amendments:
        yield (
            f"The study was amended on {amendment.time[:10]}, when {counted_as(amendment.enrolled, 'participant')} had "
            f"a place ({_without_ids(amendment.reason, sample).rstrip('.')}). {amendment.changes}"
        )


def _without_ids(text: str, sample: Sample) -> str:
    """An amendment's reason is written for the paper, but may still mention the participant who prompted it."""
    ids = {*sample.people.index, *(participant for participant, _ in sample.identities.people)}
    any_id = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:sub-)?(?:{any_id})(?!\w)", "[ID]", text, flags=re.IGNORECASE)


def _randomisation(sample: Sample) -> str:
    """Claimed only where the roster is the seed's own sequence."""
    if len(sample.arms) < 2:
        return ""
    if not (study := sample.study) or not sample.rosters:
        return "How participants were allocated is not described, since the study file or its roster was not found."
    size = study.file.per_arm_in_block * len(study.file.arms)
    blocks = f"in equal shares, from randomly permuted blocks of {size} (seed {study.file.seed})"
    as_it_began = study.with_arms_named(sample.identities.records.arm_at_first)
    is_sequence = all(
        list(one.arms) == list(itertools.islice(arm_sequence(as_it_began, one.stream), len(one.arms)))
        for one in sample.rosters
    )
    if is_sequence and sample.members["order"].notna().all():
        count, streams, each = len(sample.rosters), {one.stream for one in sample.rosters}, ""
        if count > 1 and len(streams) == count:
            each = f" Each of {count} booths had a sequence of its own, so the allocation was stratified by booth."
        elif count > 1:
            each = f" {'Each' if len(streams) == 1 else 'Some'} of {count} rosters began that sequence afresh."
        return f"At their first visit, Numbooth allocated each participant to an arm, {blocks}.{each}"
    return (
        f"The study file has Numbooth allocate arms {blocks}, but the roster is not that sequence or lacks some "
        "participants. Rows were typed, sorted or removed, or the study file was changed: describe the allocation here."
    )


def _schedule(sample: Sample) -> Iterator[str]:
    if not (study := sample.study):
        if len(sample.timepoints) > 1:
            yield opening.design(sample)
        return
    titles = {one.task: in_a_sentence(one.scorer.title) for one in sample.measures}
    titles |= {name: f"the {name.replace('_', ' ')} questionnaire" for name in study.questionnaires}
    texts = {arm: _visits(study, arm, titles) for arm in study.file.arms}
    if len(set(texts.values())) == 1:
        yield f"Participants had {next(iter(texts.values()))}"
    else:
        yield " ".join(f"The {arm} arm had {text}" for arm, text in texts.items())
    visits = [visit for arm in study.file.arms.values() for visit in arm.visits if len(study.tasks_of(visit)) > 1]
    sentences = []
    if shuffled := [visit for visit in visits if not visit.fixed_order]:
        exception = ", except where it is given as fixed" if len(shuffled) < len(visits) else ""
        sentences.append(f"The order of a visit's tasks followed a balanced Latin square within each arm{exception}.")
        if study.questionnaires:
            sentences.append("Questionnaires kept their places.")
    if visits and study.file.rest_s:
        sentences.append(f"There was a rest of at least {study.file.rest_s} s between tasks.")
    yield " ".join(sentences)


def _visits(study: Study, arm: str, titles: Mapping[str, str]) -> str:
    """Visits with the same tasks are described together."""
    alike = defaultdict(list)
    for visit in study.file.arms[arm].visits:
        steps = [
            titles.get(step.scored_as, step.scored_as) + ("" if step.protocol == "standard" else f" ({step.protocol})")
            for step in map(study.step, visit.steps)
            if not (step.page or step.consent)
        ] or ["no task"]
        order = ", in that fixed order" if visit.fixed_order and len(steps) > 1 else ""
        alike[in_words(steps) + order].append(_name(visit))
    names = in_words(map(_name, study.file.arms[arm].visits))
    tasks = " ".join(f"At {in_words(own)} they did {text}." for text, own in alike.items())
    return f"{counted_as(len(study.visits(arm)), 'visit')}: {names}. {tasks}"


def _name(visit: Visit) -> str:
    return visit.timepoint if visit.repeat == 1 else f"{visit.timepoint}1 to {visit.timepoint}{visit.repeat}"


def _intervals(sample: Sample) -> Iterator[str]:
    """Model participants do a whole study in seconds."""
    if sample.simulated or not sample.later:
        return
    runs = sample.runs[sample.runs["run_counts"] == 1]
    started = pd.to_datetime(runs["started_at"], errors="coerce", utc=True, format="ISO8601")
    first = started.groupby([runs["participant"], runs["visit_name"]]).min().unstack()
    for name in (series[-1] for series in timepoints.in_series(sample.later)):
        if name not in first or sample.baseline not in first:
            continue
        days = ((first[name] - first[sample.baseline]) / pd.Timedelta(days=1)).dropna().round()
        if len(days):
            low, median, high = (number(one, decimals=0) for one in (days.min(), days.median(), days.max()))
            yield f"The visit {name} came a median of {median} days after {sample.baseline} (range {low} to {high})."


def _devices(sample: Sample) -> str:
    used = []
    for measure in sample.measures:
        runs = measure.cohort.runs
        if "response_device" in runs.trials and measure.scorer.step_kind.has_reaction_times:
            used.append(
                runs.trials.loc[pd.Index(runs.index).isin(measure.runs.index), "response_device"].astype(object)
            )
    shares = pd.concat(used).map(_DEVICES).value_counts(normalize=True) if used else pd.Series()
    if len(shares) < 2:
        return f"Answers were given by {shares.index[0]}." if len(shares) else ""
    return f"Answers were given by {in_words(f'{name} ({share:.1%})' for name, share in shares.items())}."


def _rules(rules: Rules, flags: Mapping[str, str]) -> Iterator[str]:
    defaults = {
        "incomplete": "Incomplete runs were left out.",
        "chance_accuracy": "Where a run could not be told from guessing, only its accuracy was used.",
        "not_done": "Where the task was not done at all, only the accuracy was used.",
        "lapse": (
            f"Times over {LAPSE_OVER_S} s and over {LAPSE_OVER_MEDIANS} times the run's median were left out as lapses."
        ),
    }
    for flag, sentence in defaults.items():
        if flag in rules.include:
            yield f"Runs counted in full even if {flags[flag]}."
        elif flag not in rules.exclude or flag == "incomplete":
            yield sentence
    if reasons := [flags[flag] for flag in rules.exclude if flag != "incomplete"]:
        yield f"A run was excluded if {', or if '.join(reasons)}."
    if rules.in_words:
        yield f"Times {rules.in_words} were left out of time scores."
    if "other_procedure" in rules.include:
        yield "Runs were pooled whatever their settings."
    elif rules.alike:
        yield f"Runs of {in_words(rules.alike)} were pooled whatever their settings."


def _exclusions(comparison: Comparison, flags: Mapping[str, str]) -> Iterator[str]:
    sample = comparison.sample
    yield from _rules(sample.plan.rules, flags)
    yield from runs_sentences(sample.tasks, sample.simulated)
    yield " ".join(times_sentences(sample.tasks, sample.simulated)) or "No time was left out as a lapse or by trimming."
    by_hand = sample.runs[sample.runs["not_counted_because"] == "excluded_by_lab"]
    single = by_hand[~by_hand["participant"].isin(list(sample.excluded_people))]
    for noun, count in (("participant", len(sample.excluded_people)), ("run", len(single))):
        if count:
            yield f"The lab excluded {counted_as(count, noun)}."
    if (sample.runs["not_counted_because"] == "repeat").any():
        yield "Where a task was run more than once in a visit, the first complete run that was not excluded counted."
    for contrast in comparison.with_role("primary")[:1]:
        lost = {arm: text for arm in sample.arms if (text := opening.losses(comparison, contrast, arm))}
        if lost:
            arms = (f"from the {arm} arm, {in_words(text.split('; '))}" for arm, text in lost.items())
            yield f"Left out of the primary analysis were, {'; and '.join(arms)}."
        else:
            yield "Everyone who was allocated is in the primary analysis."


def _analysis(comparison: Comparison) -> Iterator[str]:
    sample, plan = comparison.sample, comparison.sample.plan
    if comparison.contrasts:
        yield " ".join(_model(comparison))
    text = "Means have 95% t intervals, and correlations Fisher's."
    if any(measure.level for measure in sample.measures):
        text += " Progress in adaptive tasks is described by the level reached."
    if plan.departures:
        text += f" The analysis departed from the study file's plan: {' '.join(plan.departures)}"
    elif has_unused_covariates(comparison):
        text += " The plan's covariates were not used, since no contrast was fitted."
    elif plan.is_written:
        text += " The analysis followed the plan in the study file."
    elif comparison.contrasts:
        text += " The study file had no analysis plan." if plan.study else " No analysis plan was found."
    yield text


def _model(comparison: Comparison) -> Iterator[str]:
    sample = comparison.sample
    terms = [f"the score at {sample.baseline}", "the arm", *_covariate_terms(comparison.covariates)]
    yield (
        f"Each arm was compared with the {sample.control} arm by analysis of covariance. At each later timepoint, a "
        f"score was regressed on {in_words(terms)} by least squares (statsmodels {version('statsmodels')}), over all "
        "arms and everyone with complete data; nothing was imputed. Tests were two-sided, with 95% t intervals. "
        "Hedges' g is the adjusted difference over the two arms' pooled baseline SD, corrected for small samples."
    )
    if primary := comparison.with_role("primary"):
        several = f", whose {len(primary)} contrasts were not corrected" if len(primary) > 1 else ""
        yield f"The primary outcome was {outcome_name(primary[0])} at {primary[0].timepoint}{several}."
    secondary, exploratory = (
        sum(one.effect is not None for one in comparison.with_role(role)) for role in ("secondary", "exploratory")
    )
    if secondary:
        yield f"Holm's correction was applied over the {counted_as(secondary, 'secondary contrast')}."
    if exploratory:
        yield f"No correction was applied to the {counted_as(exploratory, 'exploratory contrast')}."
    if comparison.unmet:
        yield f"The data gave no contrast for {in_words(comparison.unmet)}, which the plan names."
    if refused := sum(one.effect is None for one in comparison.contrasts):
        yield f"The data could not support {counted_as(refused, 'further contrast')}."


def _covariate_terms(covariates: pd.DataFrame) -> Sequence[str]:
    return [
        f"{name} ({'linear' if pd.api.types.is_float_dtype(values) else counted_as(values.nunique(), 'level')})"
        for name, values in covariates.items()
    ]
