"""prepare.py run|dev|ci PROGRAM [ARGS]: sets up what is missing, then becomes the program.

Only the standard library is used, and only stderr is written to.
"""

import fcntl
import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import environment
import system_packages
from environment import ROOT, VENV, say


def main(group: str, program: str, *arguments: str) -> NoReturn:
    try:
        VENV.mkdir(exist_ok=True)
        guard = os.open(VENV, os.O_RDONLY)
        _wait_for_turn(guard)
        system_packages.provide(for_tests=group != "run")
        environment.provide(group, guard)
        os.close(guard)
    except (OSError, subprocess.CalledProcessError, environment.SetupError) as error:
        cause = "pip stopped; see above" if isinstance(error, subprocess.SubprocessError) else error
        say(f"failed: {cause}")
        sys.exit(2)
    except KeyboardInterrupt:
        say("interrupted; run the same command to start again")
        sys.exit(130)

    if program == "pytest" and not any(map(_is_local_test, arguments)):
        os.chdir(ROOT)
    executable = VENV / "bin" / program
    os.execv(executable, [str(executable), *arguments])


def _wait_for_turn(guard: int) -> None:
    """The kernel drops this lock however its holders end, so it is never left stale."""
    try:
        fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say("waiting for another set-up to finish")
        fcntl.flock(guard, fcntl.LOCK_EX)


def _is_local_test(argument: str) -> bool:
    """Whether an argument names a test by its path from the caller's directory."""
    path = argument.partition("::")[0]
    return os.path.exists(path) and Path(path).resolve().is_relative_to(ROOT)  # noqa: PTH110


if __name__ == "__main__":
    main(*sys.argv[1:])
