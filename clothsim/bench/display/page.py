"""One HTML page that holds everything it shows: no script, and nothing fetched."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from importlib import resources

from clothsim.bench.display.charts import picture
from clothsim.bench.display.parts import Chart, Section, Table

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def as_html(title: str, facts: Mapping[str, str], sections: Sequence[Section]) -> str:
    """`facts` head the page: the machine, the versions and the date."""
    style = (resources.files("clothsim.bench.display") / "page.css").read_text("utf-8")
    listed = (f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in facts.items())
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>",
        f"<header><h1>{escape(title)}</h1><dl>{''.join(listed)}</dl></header>",
        *map(_section, sections),
        "</html>\n",
    ]
    return "\n".join(lines)


def _section(section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>"] if section.title else []
    parts += (_image(chart, section.title) for chart in section.charts)
    parts += [_table(section.table)] if section.table else []
    parts += (f'<p class="{note.tone}">{escape(note.text)}</p>' for note in section.notes)
    return "\n".join(["<section>", *parts, "</section>"]) if parts else ""


def _image(chart: Chart, heading: str) -> str:
    """The chart's title does not repeat the heading above it."""
    shown = replace(chart, title=chart.title.removeprefix(heading).removeprefix(", "))
    data = base64.b64encode(picture([shown], "svg")).decode()
    return f'<img alt="{escape(chart.title)}" src="data:image/svg+xml;base64,{data}">'


def _table(table: Table) -> str:
    def cells(tag: str, texts: Sequence[str]) -> str:
        kinds = [' class="text"'] * table.text_columns + [""] * (len(texts) - table.text_columns)
        pairs = zip(kinds, texts, strict=True)
        return "".join(f"<{tag}{kind}>{escape(text)}</{tag}>" for kind, text in pairs)

    lines = "\n".join(
        f'<tr class="{line.tone}{" group" * line.starts_group}">{cells("td", line.cells)}</tr>'
        for line in table.lines
    )
    head = f"<thead><tr>{cells('th', table.headings)}</tr></thead>"
    return f'<div class="table"><table>{head}<tbody>\n{lines}\n</tbody></table></div>'
