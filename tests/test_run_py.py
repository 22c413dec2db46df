"""The first use, from a Python that is too new, in a project with nothing to install and with no network."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are shell scripts")
OURS = "{}.{}".format(*sys.version_info)
UV = Path(sys.executable).with_name("uv")


@pytest.fixture
def first_use(tmp_path):
    """Runs run.py with only the given shell scripts on the path."""
    found = [
        *Path.home().glob(".pyenv/versions/3.1[3-9]*/bin/python"),
        *map(shutil.which, ("python3.14", "python3.13")),
    ]
    if not (new := next(filter(None, found), None)) or not UV.exists():
        pytest.skip("needs uv, and Python 3.13 or later")
    project, programs = tmp_path / "a project", tmp_path / "bin"
    (project / "experiments").mkdir(parents=True)
    programs.mkdir()
    shutil.copy(ROOT / "run.py", project)
    (project / "requirements.txt").write_text("uv==0.0.0 ; python_version < '3'\n", encoding="utf-8")
    main = "import sys; print('{}.{}'.format(*sys.version_info), sys.prefix, *sys.argv[1:])"
    (project / "experiments" / "__main__.py").write_text(main, encoding="utf-8")

    def run(scripts):
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
            (programs / name).chmod(0o755)
        environment = {"PATH": str(programs), "HOME": str(tmp_path), "UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
        environment["UV_PYTHON_PREFERENCE"] = "only-managed" if len(scripts) == 1 else "system"
        command = [new, "run.py", "hello"]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, encoding="utf-8", check=False)
        return done.stdout.strip() == f"{OURS} {project / '.venv'} hello", done.stderr

    return run


def test_an_installed_python_is_found_and_uv_installs_once(first_use):
    scripts = {"uv": f'exec "{UV}" "$@"', f"python{OURS}": f'exec "{sys.executable}" "$@"'}
    ran, said = first_use(scripts)
    assert (ran, "Installing" in said, "pip" in said) == (True, True, False)
    assert first_use(scripts) == (True, "")


def test_with_none_installed_uv_is_asked_for_one(first_use):
    downloads = f'[ "$1 $4" = "venv 3.11" ] && set -- venv --python "{sys.executable}" "$5"'
    ran, said = first_use({"uv": f'{downloads}\nunset UV_PYTHON_PREFERENCE\nexec "{UV}" "$@"'})
    assert (ran, "pip" in said) == (True, False)


@pytest.mark.parametrize(
    "uv", [None, "exit 1", f'[ "$1" = venv ] && exec "{UV}" "$@"'], ids=["absent", "broken", "half"]
)
def test_where_uv_fails_pip_does_it(first_use, uv):
    ran, said = first_use({f"python{OURS}": f'exec "{sys.executable}" "$@"', **({"uv": uv} if uv else {})})
    assert (ran, "Trying pip" in said) == (True, True)


def test_where_no_python_can_be_had_the_message_says_which_to_install(first_use):
    ran, said = first_use({"uv": f'exec "{UV}" "$@"'})
    assert (ran, said.splitlines()[-1].endswith("Install 3.11 from python.org.")) == (False, True)
