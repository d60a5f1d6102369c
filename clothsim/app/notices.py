"""Short messages for the user, shown over the view for a while."""

import sys
import time
from dataclasses import dataclass

from clothsim.app.naming import printable

_NEWS_SECONDS = 5.0
_PROBLEM_SECONDS = 15.0
_MOST_SHOWN = 4


@dataclass(frozen=True)
class Notice:
    text: str
    problem: bool
    expires: float


class Notices:
    def __init__(self) -> None:
        self._notices: list[Notice] = []

    def tell(self, text: str, *, echo: bool = False) -> None:
        """Show news. With `echo` the terminal gets it too, where it outlasts the window."""
        self._add(Notice(printable(text), False, time.monotonic() + _NEWS_SECONDS), echo)

    def warn(self, text: str) -> None:
        self._add(Notice(printable(text), True, time.monotonic() + _PROBLEM_SECONDS), echo=True)

    def current(self) -> list[Notice]:
        now = time.monotonic()
        return [notice for notice in self._notices if notice.expires > now]

    def _add(self, notice: Notice, echo: bool) -> None:
        others = [other for other in self.current() if other.text != notice.text]
        if echo and len(others) == len(self.current()):
            print(notice.text, file=sys.stderr)
        self._notices = [*others, notice][-_MOST_SHOWN:]
