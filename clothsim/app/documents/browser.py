"""The state of the file dialog. Linux has no dialog that is sure to be there, so this is ours."""

import os
from pathlib import Path

from clothsim.app.documents.commands import Errand
from clothsim.errors import ClothsimError


class Browser:
    def __init__(self, errand: Errand, folder: Path, name: str = "") -> None:
        self.errand = errand
        self.name = name
        """As typed: a name in `folder`, or a whole path."""
        self.problem = ""
        self.replacing: Path | None = None
        """The existing file that the user has been warned about."""
        self.entries: list[tuple[str, bool]] = []
        """Names, and whether each is a folder."""
        self.folder = folder
        self.enter(folder)

    def enter(self, folder: Path) -> None:
        try:
            folder = Path(os.path.abspath(folder))  # noqa: PTH100 - keeps links as they were named
            with os.scandir(folder) as found:
                entries = [(entry.name, os.path.isdir(entry)) for entry in found]  # noqa: PTH112
        except OSError as error:
            self.problem = f"Cannot list {folder}: {error.strerror}"
            return
        self.folder, self.problem = folder, ""
        self.entries = sorted(
            (
                (name, is_folder)
                for name, is_folder in entries
                if name[0] != "." and (is_folder or name.lower().endswith(self.errand.suffixes))
            ),
            key=lambda entry: (not entry[1], entry[0].casefold()),
        )

    @property
    def path(self) -> Path:
        """What the name stands for. File managers put quotes round a path that they copy."""
        path = self.folder / os.path.expanduser(self.name.strip().strip('"'))  # noqa: PTH111
        if self.errand.saves and not path.suffix and not os.path.isdir(path):  # noqa: PTH112
            return path.with_name(path.name + self.errand.suffixes[0])
        return path

    def confirm(self) -> bool:
        """Act on the name. Whether the errand is done; if not, `problem` may say why."""
        path = self.path
        if os.path.isdir(path):  # noqa: PTH112 - never raises
            self.enter(path)
            self.name = ""
        elif not self.errand.saves and not os.path.exists(path):  # noqa: PTH110
            self.problem = f"There is no file {path}"
        elif self.errand.saves and os.path.lexists(path) and self.replacing != path:
            self.replacing, self.problem = path, f"{path.name} exists. Confirm again to replace it."
        else:
            try:
                self.errand.perform(path)
            except ClothsimError as error:
                self.problem = str(error)
            else:
                return True
        return False
