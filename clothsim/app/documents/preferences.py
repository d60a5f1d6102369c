"""What the window remembers from one run to the next, in the user's configuration folder."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_config_path
from pydantic import BaseModel, Field

from clothsim.errors import ClothsimError
from clothsim.formats.output import safe_output

_MOST_RECENT = 8
_LARGEST_BYTES = 2**20

Side = Annotated[int, Field(ge=1, le=16384)]


class Preferences(BaseModel):
    """Unknown keys are passed over, so a later version's file still serves."""

    version: int = 1
    window_size: tuple[Side, Side] = (1280, 720)  # at 96 dots an inch
    panels_shown: bool = True
    tab: str = "simulate"
    quality: Literal["auto", "low", "medium", "high"] = "auto"
    record_best: bool = False
    hint_seen: bool = False
    recent: list[str] = []  # absolute paths, the latest first

    def remember(self, path: Path) -> None:
        name = str(path.absolute())
        if name.isprintable():  # JSON cannot hold a name that is not Unicode.
            self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]


def settings_folder() -> Path:
    """Raises `OSError` if the user has no home folder."""
    try:
        return user_config_path("clothsim", appauthor=False, roaming=True)
    except RuntimeError as error:
        raise OSError(error) from None


def preferences_path() -> Path:
    return settings_folder() / "window.json"


def load_preferences() -> Preferences:
    """The defaults, if the file is missing or damaged."""
    try:
        with preferences_path().open("rb") as file:
            return Preferences.model_validate_json(file.read(_LARGEST_BYTES))
    except (OSError, ValueError):
        return Preferences()


def save_preferences(preferences: Preferences) -> None:
    """A folder that cannot be written costs only the preferences."""
    with contextlib.suppress(OSError, ClothsimError):
        preferences_path().parent.mkdir(parents=True, exist_ok=True)
        with safe_output(preferences_path()) as partial:
            partial.write_text(preferences.model_dump_json(indent=2), encoding="utf-8")
