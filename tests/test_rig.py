"""The rig itself, where a fault would hold up every other test."""

import signal
import subprocess
import sys

import pytest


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
