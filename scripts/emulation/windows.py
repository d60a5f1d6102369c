r"""Runs `scripts\test ARGS` under Wine, which sets itself up from the locks as on Windows."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path, PureWindowsPath

from guest import Guest, require

_LIBRARIES = (
    "ucrtbase=native,builtin",  # Wine 8's own lacks the complex functions that NumPy calls.
    "mscoree=;mshtml=;winedbg.exe=",  # These would wait for an answer in a dialog.
)


def main(arguments: list[str]) -> int:
    programs = {"wine": "wine", "xvfb-run": "xvfb", "xauth": "xauth", "ld": "binutils"}
    require(programs | {"micromamba": "micromamba"})
    guest = Guest("win-64")
    guest.provide()
    python, prefix = PureWindowsPath("Z:", guest.python), guest.folder / "wine"
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": ";".join(_LIBRARIES),
        "WINEPATH": f"{python};{python / 'Library/bin'}",
        "PYTHON": str(python / "python.exe"),
        "CLOTHSIM_TEST_DESKTOP": "1",
    }

    def wine(*words: str) -> int:
        display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 900x760x24"]
        # The server must go before its display does.
        command = [*display, "sh", "-c", 'wine "$@"; code=$?; wineserver -k; exit $code', "sh"]
        # Python under Wine cannot start with a file for a stream, so it is given pipes.
        with subprocess.Popen(
            [*command, *words],
            cwd=guest.checkout,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            while output := os.read(process.stdout.fileno(), 65536):
                os.write(sys.stdout.fileno(), output)
        return process.returncode

    library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        wine("winecfg", "-v", "win10")
    if not library.exists():
        _link_random_numbers(library)
    return wine("cmd", "/c", r"scripts\test.cmd", *arguments)


def _link_random_numbers(library: Path) -> None:
    """Code written in Rust imports `ProcessPrng`. Wine 8 has it only under its older name."""
    with tempfile.TemporaryDirectory() as folder:
        exports = Path(folder, "exports.def")
        exports.write_text("EXPORTS ProcessPrng = advapi32.SystemFunction036\n")
        options = ["-m", "i386pep", "--dll", "--entry", "0", "--output", str(library)]
        subprocess.run(["ld", *options, exports], check=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
