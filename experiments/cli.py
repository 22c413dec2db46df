"""The `numbooth` command.

Exit status: 0 done, 1 ended early or some input could not be used, 2 refused before starting.
"""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer import Exit, Option
from typer.core import TyperGroup

from conditions.errors import NumboothError
from conditions.registry import known_task
from experiments.commands import analysing, managing, operating, planning

BY_USER = {
    "For the researcher, before the study": ("demo", "init", "new-task", "simulate", "power"),
    "For the operator, in the booth": ("check", "run", "study", "watch", "handout"),
    "For whoever looks after the study": ("status", "participant"),
    "For the analyst": ("analyze", "align", "bids"),
}


class _GroupedByUser(TyperGroup):
    """Typer's own headings need Rich, whose import would slow `--help`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in BY_USER.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].help) for name in names])


app = typer.Typer(cls=_GroupedByUser, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (planning.app, operating.app, managing.app, analysing.app):
    app.add_typer(commands)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False
) -> None:
    """Numerical cognition and working memory tasks. With no command, opens the start screen."""
    if version:
        from importlib import metadata

        print(f"numbooth {metadata.version('numbooth')}")
        raise Exit
    if context.invoked_subcommand is None:
        from experiments.operator_screens.start_screen import show_start_screen

        show_start_screen()


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A Windows console may lack an ID's characters.
    try:
        app(arguments, prog_name="numbooth")
    except NumboothError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        from conditions.study.lab_code import located

        if not (mistake := located(error)):
            raise
        print(mistake, file=sys.stderr)
        sys.exit(2)
    except SystemExit as leaving:
        # Typer reports Ctrl-C as 130.
        sys.exit(1 if leaving.code == 130 else leaving.code)


def launch(task: str) -> None:
    """For a task script run by itself: it takes the flags of `numbooth run`."""
    main(["run", known_task(task), *sys.argv[1:]])
