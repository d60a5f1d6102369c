"""Flags that take a list, such as `--sizes 32,64`."""

import argparse
from collections.abc import Sequence

from clothsim.errors import ClothsimError


def add_list(
    parser: argparse._ActionsContainer, flag: str, metavar: str, description: str
) -> argparse.Action:
    return parser.add_argument(
        flag, type=_words, action="extend", default=[], metavar=metavar, help=description
    )


def chosen(names: Sequence[str]) -> list[str]:
    """`auto` leaves the choice to the benchmark."""
    return [] if "auto" in names else list(dict.fromkeys(names))


def integers(flag: str, words: Sequence[str]) -> list[int]:
    try:
        return sorted({int(word) for word in words})
    except ValueError:
        raise ClothsimError(f"{flag}: '{','.join(words)}' is not a list such as 32,64") from None


def _words(text: str) -> list[str]:
    words = text.lower().replace(",", " ").split()
    if not words:
        raise argparse.ArgumentTypeError("the list is empty")
    return words
