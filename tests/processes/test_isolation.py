import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from clothsim.processes.isolation import Call, CallFailed, CallTimedOut, IsolatedProcess, call_apart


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


def test_closing_ends_what_the_child_started_and_frees_a_waiting_thread():
    with ThreadPoolExecutor(1) as thread:
        with IsolatedProcess() as process:
            words = [sys.executable, "-c", "import time; time.sleep(100)"]
            spawned = process.submit(os.spawnv, os.P_NOWAIT, sys.executable, words)(60)
            waiting = thread.submit(process.submit(time.sleep, 100), 100)
        assert "died" in str(waiting.exception(60))
    assert_ends(spawned)


def test_a_child_outlives_the_thread_that_started_it():
    def start():
        process = IsolatedProcess()
        return process, process.submit(os.getpid)(60)

    with ThreadPoolExecutor(1) as thread:
        process, child = thread.submit(start).result()
    with process:
        process.submit(time.sleep, 0.1)(60)
        assert process.submit(os.getpid)(60) == child


def test_a_polled_call_delivers_more_than_a_pipe_holds():
    call, deadline = Call(bytes, 2**22), time.monotonic() + 60
    while not call.done:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert call.result() == bytes(2**22)
    call.close()


def test_one_crash_spares_the_other_calls():
    answers = call_apart({"crash": partial(os._exit, 3), "sum": partial(sum, [1, 2])}, 60)
    assert answers["sum"] == 3 and "exit status 3" in str(answers["crash"])


def test_a_busy_child_does_not_outlive_a_killed_parent(tmp_path):
    program = (
        "import os, time; from clothsim.processes.isolation import IsolatedProcess\n"
        "process = IsolatedProcess(); child = process.submit(os.getpid)(60)\n"
        "wait = process.submit(time.sleep, 600); print(child, flush=True); wait(600)"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment
    ) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
    assert_ends(child)


def assert_ends(pid):
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
