import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from clothsim.bench.isolation import CallFailed, CallTimedOut, IsolatedProcess


def test_results_come_back_whatever_the_child_prints_or_raises(capfd):
    with IsolatedProcess() as process:
        assert process.submit(os.write, 1, b"banner\n")(60) == 7
        with pytest.raises(CallFailed, match="ValueError: invalid literal"):
            process.submit(int, "cloth")(60)
        assert process.submit(os.getpid)(60) != os.getpid()
    assert capfd.readouterr() == ("", "")


def test_a_crash_is_reported_with_its_last_words_and_leaves_no_files():
    with IsolatedProcess() as process:
        litter = Path(process.submit(tempfile.mkdtemp)(60))
        process.submit(os.write, 2, b"out of memory\n")(60)
        with pytest.raises(CallFailed, match=r"exit status 9.*out of memory"):
            process.submit(os._exit, 9)(60)
        assert not process.alive
    assert not litter.exists()


def test_a_hang_ends_the_child():
    with IsolatedProcess() as process:
        child = process.submit(os.getpid)(60)
        with pytest.raises(CallTimedOut):
            process.submit(time.sleep, 600)(0.1)
        assert not psutil.pid_exists(child)


def test_a_busy_child_does_not_outlive_a_killed_parent(tmp_path):
    program = (
        "import os, time; from clothsim.bench.isolation import IsolatedProcess\n"
        "process = IsolatedProcess(); child = process.submit(os.getpid)(60)\n"
        "wait = process.submit(time.sleep, 600); print(child, flush=True); wait(600)"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    try:
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass
