"""Something that the user has to decide before the window goes on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    label: str
    perform: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Question:
    """Its three answers have the keys Enter, D and Esc. Only `discard` may lose anything."""

    title: str
    text: str
    keep: Answer
    discard: Answer
    cancel: Answer
