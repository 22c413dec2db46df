"""The commands for setting a study up."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from conditions.errors import NumboothError, counted_as
from conditions.registry import SCRIPTS, known_task
from conditions.study.folder import STUDY_FILE, find_study_folder
from experiments.commands.options import (
    Conditions,
    DataFolder,
    Language,
    OutFolder,
    Overrides,
    Protocol,
    Seed,
    StudyFile,
    TaskName,
    find_folders,
    finish,
)

app = Typer()


@app.command()
def demo(
    tasks: Annotated[
        list[str] | None, Argument(metavar="[TASK]...", help=f"Any of {', '.join(SCRIPTS)}. Default: a few of them.")
    ] = None,
    out: OutFolder = Path("demo-output"),
) -> None:
    """Watch a simulated participant, and get a report."""
    from experiments.commands.demo import run_demo

    finish(run_demo(out, tasks or []))


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The new folder.")],
    template: Annotated[
        str, Option(metavar="NAME", help="The study to begin from: experiment, training, visit, check or erp.")
    ] = "training",
) -> None:
    """Make a study folder, with settings to edit."""
    from experiments.scaffolding.new_study import make_study_folder

    launcher_path = make_study_folder(folder, template)
    print(f"Made the study folder {folder}. Edit study.toml and booth.toml, then double-click {launcher_path.name}.")


@app.command()
def new_task(
    name: Annotated[str, Argument(metavar="NAME", help="Your task's name, in lower-case letters and digits.")],
    original: Annotated[
        str | None,
        Option(
            "--from",
            metavar="TASK",
            help="Copy this task of ours. Default: a small task, in which a digit is judged as odd or even.",
        ),
    ] = None,
) -> None:
    """Start a task of your own in this study folder."""
    from experiments.scaffolding.new_task import make_task

    folder = make_task(name, find_study_folder(), original)
    what = f"a copy of {original}" if original else "a small working task"
    print(f"Made {folder}, {what} to change into yours. Begin with procedure.py.")
    print(f"Try it with: numbooth simulate {name} --participants 4 --out simulated-data")


@app.command()
def simulate(
    task: TaskName,
    participants: Annotated[int, Option(metavar="N", min=1, help="How many participants to simulate.")],
    sessions: Annotated[int, Option(metavar="N", min=1, help="How often each of them does the task.")] = 1,
    seed: Seed = None,
    out: DataFolder = None,
    protocol: Protocol = None,
    overrides: Overrides = None,
    conditions: Conditions = None,
    language: Language = None,
    study: StudyFile = None,
) -> None:
    """Let simulated participants do a task, with no window."""
    from conditions.settings import parse_overrides
    from experiments.session import simulation
    from experiments.session.request import Request
    from experiments.task import load_task

    study_folder, data_folder = find_folders(study, out)
    request = Request(
        "",  # The simulation gives each model participant an ID.
        data_folder,
        session=1,
        protocol=protocol,
        seed=seed,
        overrides=parse_overrides(overrides or []),
        conditions=conditions,
        language=language,
        study_folder=study_folder,
    )
    script = load_task(known_task(task, study_folder), study_folder)
    run_count = 0
    for _ in simulation.simulate(script, request, participants, sessions):
        run_count += 1
    runs_in_words = counted_as(run_count, f"simulated {task} run")
    print(f"Wrote {runs_in_words} to {data_folder}.")


@app.command()
def power(
    file: Annotated[
        Path | None,
        Argument(
            metavar="[STUDY_FILE]", help="The study file of a trial. Default: that of the study folder that you are in."
        ),
    ] = None,
    design: Annotated[
        str, Option(metavar="NAME", help="The test that you plan: trial, paired, groups or correlation.")
    ] = "trial",
    effect: Annotated[
        float | None, Option(metavar="SDS", help="The smallest difference that matters, in standard deviations.")
    ] = None,
    correlation: Annotated[
        float | None,
        Option(
            metavar="R",
            help="The r to find. For trial and paired, the r between a person's two scores.",
        ),
    ] = None,
    ratio: Annotated[
        float, Option(metavar="N", help="For the design groups: how many times larger one group is than the other.")
    ] = 1,
    pilot: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="A pilot study's data. They supply the effect or the correlation, if you leave it out."
        ),
    ] = None,
    power: Annotated[float, Option(metavar="P", help="The chance of finding the effect.")] = 0.8,
    alpha: Annotated[float, Option(metavar="P", help="The significance level of the two-sided test.")] = 0.05,
    dropout_pct: Annotated[
        float, Option(metavar="PCT", help="The percentage of people who are expected to leave.")
    ] = 0,
    covariate_terms: Annotated[
        int | None,
        Option(
            metavar="N", min=0, max=100, help="The degrees of freedom that the covariates take. Default: one for each."
        ),
    ] = None,
) -> None:
    """Work out how many participants a study needs."""
    from analysis.statistics.sample_size import sample_size
    from analysis.statistics.simple_power import simple_sample_size

    if ratio != 1 and design != "groups":
        raise NumboothError("--ratio goes with --design groups.")
    if design != "trial":
        if pilot or covariate_terms is not None:
            raise NumboothError("--pilot and --covariate-terms go with --design trial. Give the effect with --effect.")
        lines = simple_sample_size(
            design,
            effect=effect,
            correlation=correlation,
            ratio=ratio,
            power=power,
            alpha=alpha,
            dropout_pct=dropout_pct,
        )
        print(*lines, sep="\n")
        return

    if not file:
        study_folder = find_study_folder()
        if study_folder and (study_folder / STUDY_FILE).is_file():
            file = study_folder / STUDY_FILE
    lines = sample_size(
        file,
        effect=effect,
        correlation=correlation,
        pilot_paths=pilot or [],
        power=power,
        alpha=alpha,
        dropout_pct=dropout_pct,
        covariate_terms=covariate_terms,
    )
    print(*lines, sep="\n")
