"""Putting the report together."""

from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd

from analysis.output.progress import track
from analysis.reading.problems import Problems
from analysis.report import by_level, methods, people, sections
from analysis.report.formatting import DASH, Table, number
from analysis.report.sections import Cohort
from analysis.statistics.groups import COHORT, split_by, with_strands
from analysis.statistics.levels import Levels
from analysis.statistics.quality import Rules
from analysis.summary import Scored

MOST_LISTED = 200


def render(
    tasks: Mapping[str, Scored],
    results: Mapping[str, pd.DataFrame],
    *,
    levels: Sequence[Levels],
    rules: Rules,
    flags: Mapping[str, str],
    problems: Problems,
    progress: bool,
) -> str:
    cohorts = [
        Cohort(scored, keys["protocol"], bool(keys["simulated"]), keys["strand"])
        for scored in tasks.values()
        for keys, _ in split_by(with_strands(scored), COHORT)
    ]
    parts, overview, timing, flagged = [], [], [], []
    for cohort in track(cohorts, "Report", progress):
        runs = cohort.runs
        metas = methods.metas_of(runs, problems)
        name = f"{cohort.title} (simulated)" if cohort.simulated else cohort.title
        tables = (*by_level.tables(cohort, levels), *sections.tables(cohort, results))
        parts.append(
            {
                "title": cohort.title,
                "simulated": cohort.simulated,
                "plots": [*by_level.plots(cohort, levels), *sections.plots(cohort)],
                "tables": [table for table in tables if table.rows],
                "uncertainty": list(sections.uncertainty(cohort)),
                "methods": methods.paragraphs(cohort.scored.scorer, metas, len(runs), rules.sentences(flags), problems),
            }
        )
        overview.append(
            [
                name,
                runs["participant"].nunique(),
                len(runs),
                runs["complete"].sum(),
                runs["flags"].count(),
                runs["excluded"].sum(),
            ]
        )
        rates = sorted({round(segment.refresh_hz) for meta in metas for segment in meta.segments})
        timing.append(
            [
                name,
                ", ".join(map(str, rates)) or DASH,
                f"{runs['frame_locked'].sum()} of {runs['frame_locked'].count()}",
                *(number(runs[column].mean(), column) for column in ("hardware_timed_pct", "dropped_trials_pct")),
                runs["interrupted_trials"].sum(),
                methods.failed_triggers(runs),
            ]
        )
        flagged += [
            [
                run.participant,
                name,
                run.flags.replace(" ", ", ").replace("_", " "),
                run.session,
                run.run,
                "yes" if run.excluded else "no",
            ]
            for run in runs[runs["flags"].notna()].itertuples()
        ]
    trouble = [
        [row.severity, Path(row.file).name, row.message]
        for row in problems.frame().itertuples()
        if row.severity != "note"
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    timing_header = [
        "Task",
        "Refresh (Hz)",
        "Frame-locked runs",
        "Answers hardware-timed (%)",
        "Trials with a dropped frame (%)",
        "Interrupted trials",
        "Failed triggers",
    ]
    return environment.get_template("report.html").render(
        made=f"Numbooth {version('numbooth')}, {date.today().isoformat()}",
        simulated=[cohort.simulated for cohort in cohorts],
        overview=Table("Runs read", ["Task", "Participants", "Runs", "Complete", "Flagged", "Excluded"], overview),
        sections=parts,
        timing=Table("Measured by the runs themselves", timing_header, timing),
        rules=rules.sentences(flags),
        trimmed=sum(int(scored.summary["trimmed_trials"].sum()) for scored in tasks.values()),
        flags=flags,
        flagged=Table(
            _capped("Flagged runs", len(flagged), "the summaries"),
            ["Participant", "Task", "Flags", "Session", "Run", "Excluded"],
            flagged[:MOST_LISTED],
            3,
        ),
        problems=Table(
            _capped("Errors and warnings", len(trouble), "problems.csv"),
            ["Severity", "File", "Message"],
            trouble[:MOST_LISTED],
            3,
        ),
        errors=len(problems.errors),
        people=people.pages(cohorts),
    )


def _capped(caption: str, count: int, rest: str) -> str:
    return f"{caption}: the first {MOST_LISTED} of {count}, with the rest in {rest}" if count > MOST_LISTED else caption
