"""Renews the parts of the manual that come from the code: python -m docs.make_tables"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_group

import analysis
from analysis.scoring.loading import scorer_for
from analysis.scoring.quality import all_flags, flag_labels
from conditions.config.toml_files import TEMPLATES
from conditions.registry import SCRIPTS
from docs.task_tables import table, tables_for
from experiments.cli import COMMANDS_BY_USER, app

DOCS = Path(__file__).resolve().parent
BEGIN = "<!-- `python -m docs.make_tables` writes this part. -->"
END = "<!-- That part ends here. -->"


def commands() -> str:
    """Describe every command and option in the words of its --help."""
    by_name = get_group(app).commands
    parts = []
    for user, names in COMMANDS_BY_USER.items():
        parts.append(f"## {user}")
        for name in names:
            parts += _command(name, by_name[name])
    return "\n\n".join(parts)


def _command(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for own_name, subcommand in command.commands.items():
            yield from _command(f"{name} {own_name}", subcommand)
        return
    rows = []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            typed = parameter.metavar or parameter.name.upper()
        else:
            typed = " ".join(
                filter(None, [" / ".join([*parameter.opts, *parameter.secondary_opts]), parameter.metavar])
            )
        is_plain_default = isinstance(parameter.default, str | int | float | Path) and not isinstance(
            parameter.default, bool
        )
        default = f" Default: {parameter.default}." if is_plain_default else ""
        rows.append((f"`{typed}`", parameter.help + default, "yes" if parameter.required else ""))
    yield f"### {name}"
    yield command.help
    yield table(("Give", "Meaning", "Needed"), rows)


def booth_file() -> str:
    """Show the booth file of a new study folder, whose comments explain each setting."""
    return f"```toml\n{(TEMPLATES / 'booth.toml').read_text(encoding='utf-8')}```"


def flags() -> str:
    """List every quality flag."""
    meanings = all_flags(scorer_for(task) for task in SCRIPTS)
    rows = [(f"`{flag}`", flag_labels(flag), meaning.removeprefix("if ")) for flag, meaning in meanings.items()]
    return table(("Flag", "The operator sees", "It is raised if"), rows)


def python_names() -> str:
    """Describe the public functions, and the members of Results, in the words of their docstrings."""
    parts = []
    for function in (analysis.load, analysis.analyze):
        about, _, rest = inspect.getdoc(function).partition("\n\nArgs:\n")
        parts += [f"## analysis.{function.__name__}", about]
        arguments = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", rest.partition("\n\n")[0], re.MULTILINE)
        if arguments:
            parts.append(
                table(("Argument", "Meaning"), [(f"`{name}`", " ".join(text.split())) for name, text in arguments])
            )
    rows = []
    for name, member in vars(analysis.Results).items():
        if not name.startswith("_"):
            arguments = (
                ", ".join(list(inspect.signature(member).parameters)[1:]) if inspect.isfunction(member) else None
            )
            call = name if arguments is None else f"{name}({arguments})"
            rows.append((f"`{call}`", inspect.getdoc(member).splitlines()[0]))
    return "\n\n".join([*parts, "## The results", table(("Member", "What it does"), rows)])


def generated_parts() -> dict[Path, str]:
    """Return each page's generated part."""
    parts = {DOCS / "tasks" / f"{task}.md": tables_for(task) for task in SCRIPTS}
    reference = {"commands": commands, "booth-file": booth_file, "results": flags, "python": python_names}
    return parts | {DOCS / "reference" / f"{name}.md": make() for name, make in reference.items()}


def renewed(page: Path, part: str) -> str:
    """Return a page's text with this as its generated part."""
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, _, after = rest.partition(END)
    return f"{before}{BEGIN}\n\n{part}\n\n{END}{after}"


if __name__ == "__main__":
    for path, text in generated_parts().items():
        path.write_text(renewed(path, text), encoding="utf-8", newline="\n")
