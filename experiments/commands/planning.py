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
    tasks: Annotated[list[str] | None, Argument(metavar="[TASK]...", help=f"Of {', '.join(SCRIPTS)}.")] = None,
    out: OutFolder = Path("demo-output"),
) -> None:
    """Watch a model participant, then see the data scored."""
    from experiments.commands.demo import run_demo

    finish(run_demo(out, tasks or []))


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    template: Annotated[
        str, Option(metavar="NAME", help="To begin from: experiment, training, visit, check or erp.")
    ] = "training",
) -> None:
    """Make a study folder with editable settings and a launcher."""
    from experiments.scaffolding.new_study import make_study_folder

    launcher_path = make_study_folder(folder, template)
    print(f"Made the study folder {folder}. Edit study.toml and booth.toml, then double-click {launcher_path.name}.")


@app.command()
def new_task(
    name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters and digits.")],
    original: Annotated[
        str | None, Option("--from", metavar="TASK", help="Copy this task of ours. Default: a small one, odd or even.")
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
    participants: Annotated[int, Option(metavar="N", min=1)],
    sessions: Annotated[int, Option(metavar="N", min=1, help="Runs per participant.")] = 1,
    seed: Seed = None,
    out: DataFolder = None,
    protocol: Protocol = None,
    overrides: Overrides = None,
    conditions: Conditions = None,
    language: Language = None,
    study: StudyFile = None,
) -> None:
    """Run model participants through a task, with no window."""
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
    file: Annotated[Path | None, Argument(metavar="[STUDY_FILE]", help="Default: that of the study folder.")] = None,
    design: Annotated[str, Option(metavar="NAME", help="trial, paired, groups or correlation.")] = "trial",
    effect: Annotated[float | None, Option(metavar="SDS", help="The difference to find, in SDs.")] = None,
    correlation: Annotated[
        float | None, Option(metavar="R", help="The one to find, or that of a person's two scores.")
    ] = None,
    ratio: Annotated[float, Option(metavar="N", help="For groups: the larger's size over the smaller's.")] = 1,
    pilot: Annotated[list[Path] | None, Option(metavar="PATH", help="Data that supply what is not given.")] = None,
    power: Annotated[float, Option(metavar="P", help="The chance of finding the effect.")] = 0.8,
    alpha: Annotated[float, Option(metavar="P", help="Two-sided.")] = 0.05,
    dropout_pct: Annotated[float, Option(metavar="PCT", help="The share expected to leave.")] = 0,
    covariate_terms: Annotated[int | None, Option(metavar="N", min=0, max=100, help="Default: one each.")] = None,
) -> None:
    """Say how many people a trial, a paired effect, two groups or a correlation need."""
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
