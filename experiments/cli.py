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

from conditions.errors import NumboothError, missing_booth_message
from conditions.registry import known_task
from experiments.commands import analysing, managing, operating, planning

EXIT_ENDED_EARLY = 1
EXIT_REFUSED = 2
TYPER_EXIT_ON_CTRL_C = 130
ONLY_IN_THE_BOOTH = ("psychopy", "pyglet", "psychtoolbox", "PyQt6", "sounddevice")  # An analyst need not have these.

# The headings of `numbooth --help`, each with its commands.
COMMANDS_BY_USER = {
    "For the researcher, before the study": ("demo", "init", "new-task", "simulate", "power"),
    "For the operator, in the booth": ("check", "run", "study", "watch", "handout"),
    "For whoever looks after the study": ("status", "participant"),
    "For the analyst": ("review", "onsets", "analyze", "align", "bids"),
}


def _refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    """Refuse an option that takes one value and is given twice. Typer would take the last value without a word."""
    typed_names = [argument.partition("=")[0] for argument in arguments]
    for option in command.params:
        takes_one_value = option.param_type_name == "option" and not (option.multiple or option.is_flag)
        times_given = sum(typed_names.count(name) for name in option.opts)
        if takes_one_value and times_given > 1:
            raise NumboothError(f"{option.opts[0]} takes one value, and was given more than once. Keep one of them.")


class _GroupedByUser(TyperGroup):
    """Lists the commands under who uses them, and refuses repeated options.

    Typer's own headings need Rich, whose import would slow `--help`.
    """

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        chosen: Any = command
        if isinstance(chosen, TyperGroup) and rest and rest[0] in chosen.commands:
            subcommand = chosen.commands[rest[0]]  # As in `numbooth participant rename`.
            _refuse_repeats(subcommand, rest[1:])
        elif chosen:
            _refuse_repeats(chosen, rest)
        return name, command, rest

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(len(name) for name in self.commands)
        for heading, names in COMMANDS_BY_USER.items():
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
        from conditions.config.code_identity import code_identity, describe_code

        print(describe_code(code_identity()).lower())
        raise Exit
    if context.invoked_subcommand is None:
        from experiments.operator_screens.start_screen import show_start_screen

        show_start_screen()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `numbooth` command with these arguments, or else with those of the command line, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A Windows console may lack an ID's characters.
    try:
        app(arguments, prog_name="numbooth")
    except NumboothError as error:
        print(error, file=sys.stderr)
        sys.exit(EXIT_REFUSED)
    except Exception as error:
        from conditions.study.lab_code import locate_mistake

        if isinstance(error, ModuleNotFoundError) and error.name in ONLY_IN_THE_BOOTH:
            print(missing_booth_message(error.name), file=sys.stderr)
            sys.exit(EXIT_REFUSED)
        mistake_in_labs_code = locate_mistake(error)
        if not mistake_in_labs_code:
            raise
        print(mistake_in_labs_code, file=sys.stderr)
        sys.exit(EXIT_REFUSED)
    except SystemExit as leaving:
        sys.exit(EXIT_ENDED_EARLY if leaving.code == TYPER_EXIT_ON_CTRL_C else leaving.code)


def launch(task: str) -> None:
    """Run a task whose script was started by itself. The script takes the options of `numbooth run`."""
    main(["run", known_task(task), *sys.argv[1:]])
