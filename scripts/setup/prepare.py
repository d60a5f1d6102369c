"""prepare.py run|dev|ci PROGRAM [ARGS]: sets up what is missing, then becomes the program.

Only the standard library is used, and only stderr is written to.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import environment
import system_packages
from environment import PROGRAMS, ROOT, say
from turns import turn


def main(group: str, program: str, *arguments: str) -> NoReturn:
    try:
        with turn() as guard:
            system_packages.provide(for_tests=group != "run")
            environment.provide(group, guard)
    except (OSError, subprocess.CalledProcessError, environment.SetupError) as error:
        cause = "pip stopped; see above" if isinstance(error, subprocess.SubprocessError) else error
        say(f"failed: {cause}")
        sys.exit(2)
    except KeyboardInterrupt:
        say("interrupted; run the same command to start again")
        sys.exit(130)

    if program == "pytest" and not any(map(_is_local_test, arguments)):
        os.chdir(ROOT)
    _become([str(PROGRAMS / program), *arguments])


def _become(command: list[str]) -> NoReturn:
    if sys.platform == "win32":
        # There `exec` would return to the prompt at once. The program gets Ctrl-C itself.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, signal.SIG_IGN)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def _is_local_test(argument: str) -> bool:
    """Whether an argument names a test by its path from the caller's directory."""
    path = argument.partition("::")[0]
    return os.path.exists(path) and Path(path).resolve().is_relative_to(ROOT)  # noqa: PTH110


if __name__ == "__main__":
    main(*sys.argv[1:])
