"""The files that a benchmark writes."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.errors import ClothsimError
from clothsim.formats.output import check_writable, safe_output

if TYPE_CHECKING:
    from clothsim.bench.display.parts import Section

_FLAGS = ("json", "csv", "html", "plot")
_IMAGE_ENDINGS = (".png", ".svg", ".pdf")


def checked_outputs(arguments: argparse.Namespace, inputs: Sequence[Path] = ()) -> dict[str, Path]:
    """The paths by flag. One that cannot be written is refused before any work."""
    named = {flag: getattr(arguments, flag) for flag in _FLAGS}
    outputs = {
        flag: check_writable(name, inputs) for flag, name in named.items() if name is not None
    }
    for first, second in itertools.combinations(outputs, 2):
        if outputs[first].resolve() == outputs[second].resolve():
            raise ClothsimError(f"--{first} and --{second} name the same file; give each its own")
    if "plot" in outputs and outputs["plot"].suffix.lower() not in _IMAGE_ENDINGS:
        raise ClothsimError(f"--plot: name a file that ends in {', '.join(_IMAGE_ENDINGS)}")
    return outputs


def save_display(
    flag: str, path: Path, title: str, facts: Mapping[str, str], sections: Sequence[Section]
) -> str:
    """Write the page or the plot, and return what to tell the user."""
    from clothsim.bench.display.charts import picture
    from clothsim.bench.display.page import as_html

    if flag == "html":
        return save(path, as_html(title, facts, sections).encode(errors="replace"))
    if charts := [chart for section in sections for chart in section.charts]:
        return save(path, picture(charts, path.suffix.lower()[1:]))
    return f"did not write {path}: there is nothing to plot"


def save(path: Path, content: bytes) -> str:
    with safe_output(path) as partial:
        partial.write_bytes(content)
    return f"wrote {path}"
