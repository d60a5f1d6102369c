"""Prints sections, without their charts."""

from collections.abc import Sequence

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from clothsim.bench.display.parts import Section, Table

_STYLES = {"plain": "", "reference": "cyan", "good": "green", "bad": "red"}


def print_sections(sections: Sequence[Section]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200  # A file has no edge to wrap at.
    for section in sections:
        if section.title:
            console.print(Text(section.title, style="bold"), soft_wrap=True)
        if section.table:
            console.print(_table(section.table))
            console.print()
        for note in section.notes:
            style = "bold red" if note.tone == "bad" else "dim"
            console.print(Text(note.text, style=style), soft_wrap=True)


def _table(table: Table) -> rich.table.Table:
    shown = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for index, heading in enumerate(table.headings):
        if index < table.text_columns:
            shown.add_column(Text(heading), overflow="fold")
        else:
            shown.add_column(Text(heading), justify="right", no_wrap=True)
    for line in table.lines:
        if line.starts_group and shown.row_count:
            shown.add_row()
        shown.add_row(*map(Text, line.cells), style=_STYLES[line.tone])
    return shown
