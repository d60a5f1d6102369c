"""A folder for an emulated platform, with its own Python and a copy of the checkout."""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

ROOT = Path(__file__).resolve().parents[2]
PYTHON_VERSION = "3.11"  # Later ones call `CopyFile2` and WMI, which abort under Wine 8.
_HOME = Path(os.environ.get("CLOTHSIM_EMULATION") or user_cache_path("clothsim-emulation"))


class Guest:
    def __init__(self, platform: str) -> None:
        """`platform` is conda's name for it, since conda-forge has a Python for each."""
        self.folder = _HOME.resolve() / platform
        self.python = self.folder / "python"
        self.checkout = self.folder / "checkout"
        self._platform = platform

    def provide(self) -> None:
        """Fetch Python once, and copy the checkout, which may then be edited during the run."""
        if not (self.python / "conda-meta" / "history").exists():
            options = ["--quiet", "--yes", "--channel", "conda-forge", "--platform", self._platform]
            wanted = ["--prefix", str(self.python), f"python={PYTHON_VERSION}"]
            subprocess.run(["micromamba", "create", *options, *wanted], check=True)
        self._copy_checkout()

    def _copy_checkout(self) -> None:
        """Files that have not changed are left alone, so that their compiled forms stay valid."""
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = os.fsdecode(subprocess.check_output(command, cwd=ROOT)).split("\0")
        names = {name for name in listed if (ROOT / name).is_file()}
        record = self.folder / "copied.txt"
        for name in set(record.read_text().splitlines() if record.exists() else []) - names:
            (self.checkout / name).unlink(missing_ok=True)
        record.write_text("\n".join(names))
        for name in names:
            copy = self.checkout / name
            if not (copy.exists() and filecmp.cmp(ROOT / name, copy)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(ROOT / name, copy)
        commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=ROOT)
        print(f"Running {commit.decode().strip()} in {self.checkout}", flush=True)


def require(packages: dict[str, str]) -> None:
    """Stop unless every program or file is there. Each maps to the package that has it."""
    lacking = [package for name, package in packages.items() if not _exists(name)]
    if lacking:
        print(f"scripts/emulate: install {', '.join(lacking)} first", file=sys.stderr)
        sys.exit(2)


def _exists(name: str) -> bool:
    return Path(name).exists() if name.startswith("/") else shutil.which(name) is not None
