"""Sphinx's settings for the manual. docs/contributing.md says how to build it."""

import re

project = "Numbooth"
extensions = ["myst_parser"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = "Numbooth"
html_show_copyright = False
html_copy_source = False
exclude_patterns = ["requirements.txt", "__pycache__"]
suppress_warnings = ["misc.highlighting_failure"]  # Some listings, such as tables, are in no language that it colours.


def menu(caption: str, pages: list[str]) -> str:
    """Return one part of the site's menu."""
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}" if caption else "", "", *pages, "```", ""])


def add_menus(app: object, page: str, source: list[str]) -> None:
    """Make the menu from the links of the two index pages, so that those stay plain Markdown."""
    text = source[0]
    if page == "index":
        for section in text.split("\n## ")[1:]:
            source[0] += menu(section.splitlines()[0], re.findall(r"\]\((\S+)\.md\)", section))
    elif page == "tasks/index":
        source[0] = text.replace(
            "\n## ", menu("", re.findall(r"^\| \[.*?\]\((\w+)\.md\)", text, re.MULTILINE)) + "\n## ", 1
        )


def setup(app) -> None:
    """Sphinx calls this at its start."""
    app.connect("source-read", add_menus)
