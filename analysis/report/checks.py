"""The report's tables of what was read, how well it was timed, and what was flagged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.records.problems import Problems
from analysis.report.formatting import DASH, Table, number
from analysis.report.procedures import Metas, failed_triggers
from analysis.report.section import Section
from analysis.statistics.sample import Measure, Sample

MOST_LISTED = 200


def runs_read(sections: Sequence[Section]) -> Table:
    rows = []
    for section in sections:
        runs = section.measure.every
        counts = (
            len(runs),
            runs["complete"].sum(),
            runs["flags"].count(),
            runs["run_counts"].sum(),
            runs["times_count"].sum(),
        )
        rows.append([section.name, runs["participant"].nunique(), *counts])
    return Table(
        "Runs read",
        ["Task", "Participants", "Runs", "Complete", "Flagged", "Counted", "Times counted"],
        rows,
        note="Each task's summary table says why a run, or its times, did not count.",
    )


def timing(sections: Sequence[Section], metas: Mapping[Measure, Metas]) -> Table:
    rows = []
    for section in (one for one in sections if one.measure.scorer.step_kind.has_reaction_times):
        runs = section.measure.every
        rates = sorted({round(one.refresh_hz) for meta in metas[section.measure].values() for one in meta.segments})
        rows.append(
            [
                section.name,
                ", ".join(map(str, rates)) or DASH,
                f"{runs['frame_locked'].sum()} of {runs['frame_locked'].count()}",
                *(number(runs[column].mean(), column) for column in ("hardware_timed_pct", "dropped_trials_pct")),
                runs["interrupted_trials"].sum(),
                failed_triggers(runs),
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


def flag_counts(sections: Sequence[Section]) -> Table:
    rows = []
    for section in sections:
        counts = Counter(flag for flags in section.measure.every["flags"].dropna() for flag in flags.split())
        rows += [[section.name, flag.replace("_", " "), count] for flag, count in counts.most_common()]
    return Table("Flagged runs", ["Task", "Flag", "Runs"], rows, 2)


def flagged(sections: Sequence[Section]) -> Table:
    rows = [
        [
            run.participant,
            section.name,
            run.visit_name,
            run.flags.replace(" ", ", ").replace("_", " "),
            run.run,
            "all" if run.times_count else "accuracy only" if run.run_counts else "nothing",
        ]
        for section in sections
        for run in section.measure.every.dropna(subset="flags").itertuples()
    ]
    header = ["Participant", "Task", "Timepoint", "Flags", "Run", "What counts"]
    return Table(_capped("Flagged runs", len(rows), "the summaries"), header, rows[:MOST_LISTED], 4)


def excluded(samples: Sequence[Sample]) -> Table:
    rows: list[list[object]] = []
    for sample in samples:
        rows += [[participant, "all their runs", reason] for participant, reason in sample.excluded_people.items()]
        for measure in sample.measures:
            for run in measure.every[measure.every["not_counted_because"] == "excluded_by_lab"].to_dict("records"):
                if run["participant"] not in sample.excluded_people:
                    what = f"{measure.title} at {run['visit_name']}, run {run['run']}"
                    rows.append([run["participant"], what, run["_details"]])
    caption = _capped("Excluded by the lab", len(rows), "problems.csv")
    return Table(caption, ["Participant", "What", "Reason"], rows[:MOST_LISTED], 3)


def troubles(problems: Problems) -> Table:
    found = problems.frame()
    rows = [[row.severity, Path(row.file).name, row.message] for row in found[found["severity"] != "note"].itertuples()]
    caption = _capped("Errors and warnings", len(rows), "problems.csv")
    return Table(caption, ["Severity", "File", "Message"], rows[:MOST_LISTED], 3)


def _capped(caption: str, count: int, rest: str) -> str:
    return f"{caption}: the first {MOST_LISTED} of {count}, with the rest in {rest}" if count > MOST_LISTED else caption
