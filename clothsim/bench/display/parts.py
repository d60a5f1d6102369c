"""What a benchmark makes of its rows. Every string here is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Tone = Literal["plain", "reference", "good", "bad"]


class Line(NamedTuple):
    cells: Sequence[str]
    tone: Tone = "plain"
    starts_group: bool = False


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    """A heading may have a line break, which a narrow terminal needs."""
    lines: Sequence[Line]
    text_columns: int = 1
    """How many columns hold words; the rest hold figures."""


class Bar(NamedTuple):
    label: str
    parts: Mapping[str, float]
    """Stacked, and coloured by name: the stages of a frame, or just a provider."""
    note: str = ""
    """Written at the bar's end."""


@dataclass(frozen=True)
class Bars:
    title: str
    unit: str
    bars: Sequence[Bar]
    references: Sequence[str] = ()
    """The parts that the others are measured against, which are drawn grey."""
    order: Sequence[str] = ()
    """Parts in the order that they take their colours, so that several charts agree."""


@dataclass(frozen=True)
class Curves:
    """Figures by size, on a logarithmic axis of sizes."""

    title: str
    x_label: str
    unit: str
    series: Mapping[str, Sequence[tuple[float, float]]]
    logarithmic: bool = False
    references: Mapping[str, str | None] = field(default_factory=dict)
    """Series drawn dashed: each in the colour of the series that it judges, or grey for all."""


Chart = Bars | Curves


class Note(NamedTuple):
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Section:
    title: str = ""
    table: Table | None = None
    charts: Sequence[Chart] = ()
    notes: Sequence[Note] = ()


def number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def milliseconds(value: float | None, beside: float | None = None) -> str:
    """A spread is given as many decimals as the time that it is `beside`."""
    scale = beside or value or 0
    decimals = 4 if scale < 0.1 else 3 if scale < 10 else 1
    if value and not round(value, decimals):
        return f"<{10**-decimals:.{decimals}f}"
    return number(value, f".{decimals}f")


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.{1 if value >= 10 else 2}f}×"
