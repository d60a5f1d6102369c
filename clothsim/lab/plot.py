"""The cantilever's points on the elastica's master curve."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from clothsim.lab import theory


def save_cantilever_plot(
    path: Path, image_format: str, title: str, points: dict[float, float]
) -> None:
    """`points` maps each load σgL³/D to the measured drop over reach."""
    loads = np.geomspace(0.5, 60, 30)
    figure = Figure(figsize=(6.4, 4.4), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.loglog(
        loads, [theory.elastica_slope(load) for load in loads], color="#555", label="heavy elastica"
    )
    axes.plot(
        list(points), list(points.values()), "o", color="#b8333a", markersize=8, label="simulated"
    )
    axes.axhline(np.tan(np.radians(41.5)), color="#888", linestyle=":", label="Peirce's 41.5°")
    axes.set(xlabel="Γ = σgL³/D", ylabel="tip drop / reach")
    title = "".join(sign if sign.isprintable() else " " for sign in title)  # SVG holds no others.
    axes.set_title(f"Cantilever test: {title}", parse_math=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(which="both", alpha=0.2)
    axes.legend(frameon=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        figure.savefig(path, format=image_format)
