"""The report's tables of what was read, how well it was timed, and what was flagged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.records.problems import Problems
from analysis.records.run_format.events import FAILED_TRIGGER
from analysis.records.run_format.names import RunFiles
from analysis.report.formatting import DASH, Table, flags_in_words, format_number
from analysis.report.procedures import MetaByRun
from analysis.report.section import Section
from analysis.statistics.sample import Measure, Sample

MOST_LISTED = 200


def runs_read_table(sections: Sequence[Section]) -> Table:
    """Count each section's runs: all of them, and those that are complete, flagged and counted."""
    rows = []
    for section in sections:
        runs = section.measure.all_runs
        rows.append(
            [
                section.name,
                runs["participant"].nunique(),
                len(runs),
                runs["complete"].sum(),
                runs["flags"].count(),
                runs["run_counts"].sum(),
                runs["times_count"].sum(),
            ]
        )
    header = ["Task", "Participants", "Runs", "Complete", "Flagged", "Counted", "Times counted"]
    note = "Each task's summary table says why a run, or its times, did not count."
    return Table("Runs read", header, rows, note=note)


def timing_table(sections: Sequence[Section], metas: Mapping[Measure, MetaByRun]) -> Table:
    """Sum up the timing of each section that has reaction times."""
    rows = []
    for section in sections:
        if not section.measure.scorer.step_kind.has_reaction_times:
            continue
        runs = section.measure.all_runs
        rows.append(
            [
                section.name,
                _refresh_rates(metas[section.measure]) or DASH,
                f"{runs['frame_locked'].sum()} of {runs['frame_locked'].count()}",
                format_number(runs["hardware_timed_pct"].mean(), "hardware_timed_pct"),
                format_number(runs["dropped_trials_pct"].mean(), "dropped_trials_pct"),
                runs["interrupted_trials"].sum(),
                _count_failed_triggers(runs),
            ]
        )
    header = [
        "Task",
        "Refresh (Hz)",
        "Frame-locked runs",
        "Answers hardware-timed (%)",
        "Trials with a dropped frame (%)",
        "Interrupted trials",
        "Failed triggers",
    ]
    note = "These figures cover the software only. A monitor and a keyboard add lag of their own."
    return Table("Timing quality, as the runs measured it", header, rows, note=note)


def _refresh_rates(metas: MetaByRun) -> str:
    rates_hz: set[int] = set()
    for meta in metas.values():
        rates_hz.update(round(segment.refresh_hz) for segment in meta.segments)
    return ", ".join(str(rate_hz) for rate_hz in sorted(rates_hz))


def _count_failed_triggers(runs: pd.DataFrame) -> int:
    count = 0
    for file in runs["file"]:
        run_files = RunFiles.of(Path(file))
        if run_files and run_files.events.is_file():
            count += len(FAILED_TRIGGER.findall(run_files.events.read_bytes()))
    return count


def flag_counts_table(sections: Sequence[Section]) -> Table:
    """Count how many of each section's runs have each flag. The table names nobody."""
    rows = []
    for section in sections:
        counts: Counter[str] = Counter()
        for flags in section.measure.all_runs["flags"].dropna():
            counts.update(flags.split())
        for flag, count in counts.most_common():
            rows.append([section.name, flag.replace("_", " "), count])
    return Table("Flagged runs", ["Task", "Flag", "Runs"], rows, text_columns=2)


def flagged_runs_table(sections: Sequence[Section]) -> Table:
    """List the flagged runs. The table names participants, so it is for the lab only."""
    rows = []
    for section in sections:
        for run in section.measure.all_runs.dropna(subset="flags").itertuples():
            flags = flags_in_words(run.flags)
            rows.append([run.participant, section.name, run.visit_name, flags, run.run, _what_counts(run)])
    header = ["Participant", "Task", "Timepoint", "Flags", "Run", "What counts"]
    return _capped_table("Flagged runs", header, rows, text_columns=4, rest_in="the summaries")


def _what_counts(run: Any) -> str:
    if run.times_count:
        return "all"
    if run.run_counts:
        return "accuracy only"
    return "nothing"


def amendments_table(samples: Sequence[Sample]) -> Table:
    """List the study's amendments, with the reasons that were typed. The table is for the lab only."""
    amendments = samples[0].identities.records.amendments if samples else []
    rows: list[list[object]] = [[one.time[: len("YYYY-MM-DD")], one.changes, one.reason] for one in amendments]
    return Table("Amendments to the study", ["Day", "What changed", "Reason"], rows, text_columns=3)


def exclusions_table(samples: Sequence[Sample]) -> Table:
    """List the participants and runs that the lab excluded, with its reasons. The table is for the lab only."""
    rows = []
    for sample in samples:
        for participant, reason in sample.excluded_people.items():
            rows.append([participant, "all their runs", reason])
        for measure in sample.measures:
            excluded_runs = measure.all_runs[measure.all_runs["not_counted_because"] == "excluded_by_lab"]
            for run in excluded_runs.to_dict("records"):
                if run["participant"] not in sample.excluded_people:
                    which_run = f"{measure.title} at {run['visit_name']}, run {run['run']}"
                    rows.append([run["participant"], which_run, run["_details"]])
    header = ["Participant", "What", "Reason"]
    return _capped_table("Excluded by the lab", header, rows, text_columns=3, rest_in="problems.csv")


def problems_table(problems: Problems) -> Table:
    """List the errors and warnings. They can name participants, so the table is for the lab only."""
    rows = []
    for problem in problems.frame().itertuples():
        if problem.severity != "note":
            rows.append([problem.severity, Path(problem.file).name, problem.message])
    header = ["Severity", "File", "Message"]
    return _capped_table("Errors and warnings", header, rows, text_columns=3, rest_in="problems.csv")


def _capped_table(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[object]], *, text_columns: int, rest_in: str
) -> Table:
    """Return a table of at most MOST_LISTED rows, whose caption says where any others are."""
    if len(rows) > MOST_LISTED:
        caption += f": the first {MOST_LISTED} of {len(rows)}, with the rest in {rest_in}"
    return Table(caption, header, rows[:MOST_LISTED], text_columns)
