"""Draws charts with Matplotlib, for the page and as files."""

import io
import itertools
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from clothsim.bench.display.parts import Bars, Chart, Curves

# Okabe and Ito's colours, which readers with any colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#8c6d31", "#6b6ecf")
_REFERENCE_COLOUR = "#555b66"
_WIDTH = 8.6  # inches
_STYLE = {
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa0aa",
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#e4e6ea",
    "legend.frameon": False,
}


def picture(charts: Sequence[Chart], image_format: str) -> bytes:
    """The charts one above the other, as `png`, `svg` or `pdf`."""
    heights = [0.9 + 0.27 * len(each.bars) if isinstance(each, Bars) else 4.0 for each in charts]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type, unused-ignore]
        # Many charts must not pass the most pixels that Matplotlib draws along a side.
        dpi = min(130, 30_000 / sum(heights))
        figure = Figure(figsize=(_WIDTH, sum(heights)), dpi=dpi, layout="constrained")
        panels = figure.subplots(len(charts), squeeze=False, height_ratios=heights)[:, 0]
        for axes, chart in zip(panels, charts, strict=True):
            axes.set_title(chart.title)
            if isinstance(chart, Bars):
                _draw_bars(axes, chart)
            else:
                _draw_curves(axes, chart)
        stored = io.BytesIO()
        figure.savefig(stored, format=image_format)
    return stored.getvalue()


def _draw_bars(axes: Axes, chart: Bars) -> None:
    names = dict.fromkeys([*chart.order, *(name for bar in chart.bars for name in bar.parts)])
    colours = itertools.cycle(_COLOURS)
    places, ends = range(len(chart.bars)), [0.0] * len(chart.bars)
    for name in names:
        widths = [bar.parts.get(name, 0.0) for bar in chart.bars]
        colour = _REFERENCE_COLOUR if name in chart.references else next(colours)
        axes.barh(places, widths, 0.72, ends, color=colour, label=name)
        ends = [end + width for end, width in zip(ends, widths, strict=True)]
    for place, bar, end in zip(places, chart.bars, ends, strict=True):
        axes.annotate(bar.note, (end, place), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, [bar.label for bar in chart.bars])
    axes.set(xlabel=chart.unit, xlim=(0, 1.18 * max(ends) or 1), ylim=(len(places) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_formatter(_tick)
    axes.grid(axis="x")
    if any(len(bar.parts) > 1 for bar in chart.bars):
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_curves(axes: Axes, chart: Curves) -> None:
    own = [name for name in chart.series if name not in chart.references]
    colours = dict(zip(own, itertools.cycle(_COLOURS)))
    markers = itertools.cycle("os^Dv")
    for name, points in chart.series.items():
        dashed = name in chart.references
        axes.plot(
            *zip(*sorted(points), strict=True),
            color=colours.get(chart.references.get(name) or name, _REFERENCE_COLOUR),
            linestyle="--" if dashed else "-",
            marker=next(markers),
            markersize=4.5,
            label=name,
        )
    axes.set(xscale="log", xlabel=chart.x_label, ylabel=chart.unit)
    sizes = sorted({size for points in chart.series.values() for size, _ in points})
    axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
    if chart.logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axes.set_ylim(bottom=0)
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(_tick)
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _tick(value: float, position: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:g}"
