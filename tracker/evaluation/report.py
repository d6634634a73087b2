"""Score tables and cumulative error distribution plots."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.evaluation.measures import GIRI_LIMIT, IONITA_LIMIT
from tracker.evaluation.scores import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DASHES = ("-", "--", ":")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns that are also Markdown. NaN shows as a dash."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *(len(cell) for cell in column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(
        "| "
        + " | ".join(
            [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=False)]
        )
        + " |"
        for line in lines
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "-" if np.isnan(value) else f"{value:.2f}"
    return str(value)


def new_figure(columns: int) -> tuple[Figure, list[Axes]]:
    """A row of plots, in which up to thirty lines all look different."""
    from matplotlib import colormaps, rcsetup
    from matplotlib.figure import Figure

    figure = Figure((3.6 * columns + 1.8, 3.6), layout="constrained")
    plots = list(figure.subplots(1, columns, sharey=True, squeeze=False)[0])
    colours = rcsetup.cycler(color=colormaps["tab10"](range(10)).tolist())
    for plot in plots:
        plot.set_prop_cycle(rcsetup.cycler(linestyle=_DASHES) * colours)
        plot.grid(alpha=0.3)
    return figure, plots


def save_figure(figure: Figure, path: Path, **options: Any) -> None:
    """With the first plot's lines as the legend. The options are `savefig`'s."""
    lines = figure.axes[0].get_lines()
    named = [line for line in lines if not str(line.get_label()).startswith("_child")]
    legend = figure.legend(
        named, [str(line.get_label()) for line in named], loc="outside right center", frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # A model's file name may hold dollar signs.
    figure.savefig(path, dpi=80, **options)


def plot_errors(scores: Mapping[str, Sequence[Score]], path: Path, **options: Any) -> None:
    """For each measure, the share of faces within each error. Dotted lines are the criteria."""
    panels = (
        ("point_to_point", "point to point, % of face width", 100, 10, None),
        ("point_to_curve", "point to curve, % of face width", 100, 10, IONITA_LIMIT),
        ("feature_error", "worst feature, % of eye distance", 100, 50, GIRI_LIMIT),
        ("texture_error", "texture error, CIELAB ΔE", 1, 25, None),
    )
    figure, plots = new_figure(len(panels))
    for plot, (measure, label, unit, most, limit) in zip(plots, panels, strict=True):
        for name, fits in scores.items():
            errors = np.sort([unit * getattr(score, measure) for score in fits])
            shares = np.linspace(0, 100, len(errors) + 1)
            plot.step(
                np.r_[errors[0], errors, max(errors[-1], most)],
                np.r_[shares, 100],
                where="post",
                label=name,
            )
        if limit:
            plot.axvline(unit * limit, color="grey", linestyle=":")
        plot.set(xlabel=label, xlim=(0, most), ylim=(0, 101))
    plots[0].set_ylabel("% of faces")
    save_figure(figure, path, **options)
