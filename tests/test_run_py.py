"""The first use. All tests but the last start from a Python that is too new, with nothing to install and no network."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, copy_project, simulate, tries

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
    shutil.copytree(ROOT / "installing", project / "installing")
    (project / "pyproject.toml").touch()
    (project / "requirements.txt").write_text("uv==0.0.0 ; python_version < '3'\n", encoding="utf-8")
    main = "import sys; print('{}.{}'.format(*sys.version_info), sys.prefix, *sys.argv[1:])"
    (project / "experiments" / "__main__.py").write_text(main, encoding="utf-8")

    def run(scripts, **variables):
        for name, script in scripts.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
            (programs / name).chmod(0o755)
        environment = {"PATH": str(programs), "HOME": str(tmp_path), "UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
        environment["UV_PYTHON_PREFERENCE"] = "only-managed" if len(scripts) == 1 else "system"
        environment |= variables
        command = [new, "run.py", "check"]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, encoding="utf-8", check=False)
        return done.stdout.strip() == f"{OURS} {project / '.venv'} check", done.stderr

    run.project, run.python = project, new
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


@pytest.mark.parametrize("fault", tries(["half"], ["half", "absent", "broken"]))
def test_where_uv_fails_pip_does_it(first_use, fault):
    uv = {"absent": None, "broken": "exit 1", "half": f'[ "$1" = venv ] && exec "{UV}" "$@"'}[fault]
    ran, said = first_use({f"python{OURS}": f'exec "{sys.executable}" "$@"', **({"uv": uv} if uv else {})})
    assert (ran, "Trying pip" in said) == (True, True)


def test_where_no_python_can_be_had_the_message_says_which_to_install(first_use):
    ran, said = first_use({"uv": f'exec "{UV}" "$@"'})
    assert (ran, said.splitlines()[-1].endswith("Install 3.11 from python.org.")) == (False, True)


def test_uv_is_fetched_where_it_is_not_installed(first_use, tmp_path):
    files = {
        "uv-0.0.1.dist-info/METADATA": "Metadata-Version: 2.1\nName: uv\nVersion: 0.0.1\n",
        "uv-0.0.1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "uv-0.0.1.dist-info/RECORD": "",
        "uv-0.0.1.data/scripts/uv": f'#!/bin/sh\nexec "{UV}" "$@"\n',
    }
    with zipfile.ZipFile(tmp_path / "uv-0.0.1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, text)
    (first_use.project / "requirements.txt").write_text("uv==0.0.1\n", encoding="utf-8")
    here = str(tmp_path)
    ran, said = first_use({f"python{OURS}": f'exec "{sys.executable}" "$@"'}, PIP_FIND_LINKS=here, UV_FIND_LINKS=here)
    assert (ran, "Trying pip" in said) == (True, False), said


def test_an_environment_that_an_editor_made_with_the_new_python_is_named(first_use):
    subprocess.run([first_use.python, "-m", "venv", "--without-pip", first_use.project / ".venv"], check=True)
    ran, said = first_use({"uv": f'exec "{UV}" "$@"'})
    assert (ran, said.strip().endswith("Delete that folder, and try again.")) == (False, True)


def test_an_analyst_gets_only_the_analysis_until_a_command_needs_more(tmp_path):
    """This one installs the real project, from uv's cache or the network. No system package can be installed."""
    project, programs = copy_project(tmp_path / "Zoë's clone"), tmp_path / "bin"
    programs.mkdir()
    (programs / "uv").symlink_to(UV)
    (programs / "dpkg-query").write_text("#!/bin/sh\n", encoding="utf-8")  # It says that nothing is installed.
    (programs / "dpkg-query").chmod(0o755)
    (programs / "apt-get").symlink_to(programs / "dpkg-query")
    simulate("dots", count=2)

    def run(*command):
        done = subprocess.run(
            command, env=os.environ | {"PATH": str(programs)}, capture_output=True, encoding="utf-8", check=False
        )
        return done.returncode, done.stderr

    def installed(*names):
        (libraries,) = project.glob(".venv/lib/*/site-packages")
        return [name for name in names if (libraries / name).exists()]

    run_py = (sys.executable, project / "run.py")
    status, said = run(*run_py, "analyze", "data", "--out", "results")
    assert (status, "system packages" in said, Path("results/report.html").exists()) == (0, False, True), said
    assert installed("pandas", "mne", "psychopy", "PyQt6", "pytest") == ["pandas"]
    assert run(*run_py, "analyze", "data", "--out", "results", "--no-report") == (0, "")
    assert (run(*run_py, "analyse")[0], installed("psychopy")) == (2, [])
    assert [path.read_bytes() for path in project.glob(".venv/lib/*/site-packages/*numbooth*.pth")] == [b"../../../.."]
    for arguments in ((), ("run", "dots", "--participant", "P1")):
        status, said = run(project / ".venv" / "bin" / "numbooth", *arguments)
        assert (status, said.endswith("python run.py install\n")) == (2, True), said

    assert run(*run_py, "bids", "data", "--out", "dataset")[0] == 0
    assert installed("mne", "psychopy") == ["mne"]
