"""The rig itself, where a fault would hold up every other test."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="the rig needs Linux")
@pytest.mark.parametrize(
    ("handler", "patience_s", "ended_by"), [("SIG_DFL", 60, "SIGTERM"), ("SIG_IGN", 0.1, "SIGKILL")]
)
def test_a_server_is_asked_to_end_and_killed_only_if_it_stays(handler, patience_s, ended_by):
    from tests.rig import end

    script = f"import signal, time; signal.signal(signal.SIGTERM, signal.{handler}); print(flush=True); time.sleep(30)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        end(server, patience_s)
        assert server.returncode == -signal.Signals[ended_by]


TWO_FAILURES = """
import sys

from tests.rig import REFUSAL


def fail_after_printing(rig, text):
    rig.start("-c", f"print({text!r})", program=[sys.executable])
    assert rig.finish() == 1


def test_refused(rig):
    fail_after_printing(rig, REFUSAL)


def test_any_other_fault(rig):
    fail_after_printing(rig, "A held key answered twice.")
"""


def test_only_a_refused_display_is_tried_again_and_the_tries_are_counted(rig):
    Path("test_two.py").write_text(TWO_FAILURES, encoding="utf-8")
    rig.start("-m", "pytest", "-p", "tests.conftest", "-rR", program=[sys.executable], PYTHONPATH=str(ROOT))
    assert rig.finish() == 1
    assert "refused an irregular display: 2" in rig.console
    assert re.findall(r"^RERUN \S+::(\w+)", rig.console, re.MULTILINE) == ["test_refused"] * 2
