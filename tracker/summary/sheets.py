"""Quality sheets: when each person was tracked, how surely, and what the fits look like."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure

from tracker.errors import AamtrackError
from tracker.progress import printable
from tracker.sessions import kinds
from tracker.sessions.analysis.figures import cautions
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.analysis.series import Series
from tracker.sessions.header import VIDEO_FILE
from tracker.sessions.video_file import VideoReader
from tracker.summary.samples import SAMPLES, Sample, choose_samples, sample_of

MOST_IN_ONE_PICTURE = 20
_MOST_PEOPLE = 6
_BINS = 800
_CAUTION_CHARS = 140
_SIZE_INCHES = 11.0, 5.6
_GAP_COLOUR = "#e8a0a0"
# Without red, which marks gaps, and grey.
_COLOURS = [colormaps["tab10"](index) for index in (0, 2, 1, 4, 9, 6)]


class _Person(NamedTuple):
    label: str
    gaps_s: list[tuple[float, float]]
    """The start and length of each."""
    mean_confidence: np.ndarray
    least_confidence: np.ndarray
    """For each bin of time."""


class QualitySheet:
    """Kept small, as a whole study's sheets are held until they are drawn."""

    def __init__(self, name: str, recording: Recording) -> None:
        series = Series(recording)
        start_s, end_s = recording.times_s[0], recording.end_s
        self._span_s = float(start_s), end_s if end_s > start_s else float(start_s) + 1
        self._bins = min(_BINS, max(len(recording.times_s) // 2, 1))
        longest = np.sort(np.argsort(-np.bincount(series.person), kind="stable")[:_MOST_PEOPLE])
        self._people = {int(series.ids[p]): self._person(series, p) for p in longest}
        self._markers_s = recording.times_s[recording.markers != 0]
        self._samples = _samples(recording, series, longest)
        facts = [f"{len(recording.times_s):,} frames"]
        facts += [f"{end_s - start_s:,.1f} s"] * bool(end_s > start_s)
        if len(series.ids) > len(longest):
            facts.append(f"the {len(longest)} most seen of {len(series.ids)} ids")
        facts += ["no face"] * (not len(series)) + ["NOT WHOLE"] * (not recording.is_whole)
        self._title = f"{printable(name)[-80:]}: {', '.join(facts)}"
        self._cautions = shorten("; ".join(cautions(recording)), _CAUTION_CHARS)

    def draw(self, page: Figure | SubFigure) -> None:
        page.suptitle(self._title, x=0.02, ha="left", weight="bold", parse_math=False)
        page.text(0.02, 0.922, self._cautions, color="darkred", fontsize="small")
        timeline = page.add_axes((0.17, 0.73, 0.81, 0.17))
        confidence = page.add_axes((0.17, 0.45, 0.81, 0.24), sharex=timeline)
        colours = dict(zip(self._people, _COLOURS, strict=False))
        self._draw_timeline(timeline)
        edges_s = np.linspace(*self._span_s, self._bins + 1)
        for person, colour in zip(self._people.values(), _COLOURS, strict=False):
            mean, least = person.mean_confidence, person.least_confidence
            confidence.stairs(mean, edges_s, baseline=None, color=colour)
            confidence.stairs(least, edges_s, baseline=None, color=colour, alpha=0.35)
        confidence.set(xlim=self._span_s, ylim=(0.45, 1.03), xlabel="seconds")
        confidence.set_ylabel("confidence\n(pale: the lowest)", rotation=0, ha="right", va="center")
        for plot in timeline, confidence:
            across = plot.get_xaxis_transform()
            plot.vlines(self._markers_s, 0, 1, "black", ":", transform=across, linewidth=1)
        for place, sample in enumerate(self._samples):
            box = 0.02 + 0.965 * place / SAMPLES, 0.03, 0.92 / SAMPLES, 0.25
            _draw_sample(page.add_axes(box), sample, colours[sample.face_id])

    def _person(self, series: Series, person: int) -> _Person:
        mine = series.person == person
        times_s, confidence = series.times_s[mine], series["confidence"][mine]
        ends = ~series.continues[mine]
        start_s, end_s = self._span_s
        left_s = np.append(start_s, (times_s + series.lengths_s[mine])[ends])
        lengths_s = np.append(times_s[np.roll(ends, 1)], end_s) - left_s
        gaps = lengths_s > 1e-6
        bins = ((times_s - start_s) / (end_s - start_s) * self._bins).astype(int)
        bins = bins.clip(0, self._bins - 1)
        counts, least = np.bincount(bins, None, self._bins), np.full(self._bins, np.nan)
        np.fmin.at(least, bins, confidence)
        mean = np.bincount(bins, confidence, self._bins) / np.where(counts, counts, np.nan)
        share = 1 - lengths_s[gaps].sum() / (end_s - start_s)
        label = f"id {series.ids[person]:.0f}: {np.floor(1000 * share + 1e-6) / 10:g}% tracked"
        return _Person(label, list(zip(left_s[gaps], lengths_s[gaps], strict=True)), mean, least)

    def _draw_timeline(self, plot: Axes) -> None:
        start_s, end_s = self._span_s
        for row, (person, colour) in enumerate(zip(self._people.values(), _COLOURS, strict=False)):
            plot.broken_barh([(start_s, end_s - start_s)], (row - 0.35, 0.7), color=colour)
            # The edge keeps a gap of one frame in an hour visible.
            plot.broken_barh(person.gaps_s, (row - 0.35, 0.7), color=_GAP_COLOUR, linewidth=0.6)
        plot.set_yticks(range(len(self._people)), [p.label for p in self._people.values()])
        plot.set_ylim(max(len(self._people), 1) - 0.5, -0.5)
        plot.tick_params(labelbottom=False)
        key = "pink: not tracked" + "; dotted: marker" * bool(len(self._markers_s))
        plot.set_title(key, loc="right", fontsize="small")


def check_room(path: Path, count: int) -> None:
    if count > MOST_IN_ONE_PICTURE and path.suffix.lower() != ".pdf":
        raise AamtrackError(
            f"one picture holds {MOST_IN_ONE_PICTURE} sheets, not {count}; "
            "end --plot in .pdf, for a page each"
        )


def save_sheets(sheets: Sequence[QualitySheet], path: Path, format: str) -> None:
    """A PDF has a page for each. Other formats have one below another."""
    width, height = _SIZE_INCHES
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # In a source's name.
        if format == "pdf":
            with PdfPages(path, metadata={"Title": kinds.TITLE}) as pages:
                for sheet in sheets:
                    sheet.draw(figure := Figure(_SIZE_INCHES))
                    pages.savefig(figure, dpi=120)
            return
        figure = Figure((width, height * len(sheets)))
        parts = figure.subfigures(len(sheets), 1, squeeze=False)[:, 0]
        for sheet, part in zip(sheets, parts, strict=True):
            sheet.draw(part)
        figure.savefig(path, format=format, dpi=120, metadata={"Title": kinds.TITLE})


def _samples(recording: Recording, series: Series, people: np.ndarray) -> list[Sample]:
    video = None
    with ExitStack() as files:
        if recording.header and recording.header.has_video:
            with suppress(AamtrackError):  # Each sample then says that it has no picture.
                video = files.enter_context(closing(VideoReader(Path(recording.path, VIDEO_FILE))))
        chosen = choose_samples(recording, series, people)
        return [sample_of(recording, row, video, is_worst=worst) for row, worst in chosen]


def _draw_sample(plot: Axes, sample: Sample, colour: tuple[float, ...]) -> None:
    left, right, bottom, top = sample.extent
    if sample.picture is not None:
        plot.imshow(sample.picture, extent=sample.extent)
    ink = colour if sample.picture is None else "#3cff78"
    plot.add_collection(LineCollection(sample.contours, colors=ink, linewidths=0.6))
    plot.plot(*sample.points.T, ".", color=ink, markersize=1.2)
    plot.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    plot.spines[:].set(color=colour, linewidth=1.5)
    plot.set_title(sample.caption, fontsize="x-small")
