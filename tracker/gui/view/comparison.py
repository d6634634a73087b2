"""One tile for each mode that tracked a frame, with figures steady enough to read."""

from collections import deque
from typing import NamedTuple

import numpy as np

from tracker.gui.engine import Engine
from tracker.results.face import Face
from tracker.results.result import Comparison, Result, Scheme

AVERAGED_FRAMES = 30


class Tile(NamedTuple):
    mode: str
    title: str
    faces: list[Face]
    scheme: Scheme
    in_use: bool
    """Its results are the ones that are plotted, recorded and sent."""
    figures: str = ""


class Scoreboard:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recent: dict[tuple[str, bool], deque[tuple[float, float]]] = {}

    def tiles(self, result: Result) -> list[Tile]:
        """In the order of the mode menu, so that choosing one does not move them."""
        title_of = self._engine.title_of
        if not result.comparisons:
            self._recent = {}
            return [Tile(result.mode, title_of(result.mode), result.faces, result.scheme, True)]
        main = Comparison(result.mode, result.faces, result.fit_ms)
        order, tiles, before = list(self._engine.modes), [], self._recent
        self._recent = {}
        for entry in sorted((main, *result.comparisons), key=lambda c: order.index(c.mode)):
            key = (entry.mode, entry is main)
            recent = self._recent[key] = before.get(key) or deque(maxlen=AVERAGED_FRAMES)
            recent.append((entry.faces[0].confidence if entry.faces else 0.0, entry.fit_ms))
            confidence, fit_ms = np.mean(recent, axis=0)
            scheme = result.scheme if entry is main else _shipped_scheme(entry.mode)
            figures = f"{confidence:.0%} · {fit_ms:.1f} ms"
            tiles.append(
                Tile(entry.mode, title_of(entry.mode), entry.faces, scheme, entry is main, figures)
            )
        return tiles


def _shipped_scheme(mode: str) -> Scheme:
    from tracker.aam.model import shipped_model

    return Scheme.of(shipped_model(mode))
