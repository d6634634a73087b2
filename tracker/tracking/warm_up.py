"""JIT warm-up: runs every kernel once, on a synthetic frame.

As a program, with the name of one of PARTS, it compiles that part into the cache.
"""

import sys

import numpy as np

from tracker._numba import compile_in_subprocesses
from tracker.aam.features.modes import DEFAULT_MODE, MODES
from tracker.aam.features.window import cut_window
from tracker.aam.fitters.fit import Fit
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model, shipped_model
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.scheme import Scheme
from tracker.tracking.follow.rereading import RereadSchedule
from tracker.tracking.follow.steadying import Steadier
from tracker.tracking.follow.track import Track
from tracker.tracking.inspection import inspect_face
from tracker.tracking.people import embedding
from tracker.tracking.search.search import Search

_FRAME = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)
_PLACE = Similarity(50 + 0j, 48 + 48j)


def _made_up_fit(model: Model) -> Fit:
    """Lets the later parts compile without waiting for the fitter's kernels."""
    readings = {name: np.ones(size, np.float32) for name, size in model.readings.items()}
    sureness, window = np.ones(model.n_points, np.float32), cut_window(_FRAME, _PLACE, 48, 68)
    return Fit(_PLACE.apply(model.shape.mean), np.inf, sureness, window, readings)


def _measures(model: Model) -> None:
    points, _, sureness, _, readings, _ = _made_up_fit(model)
    seen = Observation(points, points, sureness, 0.0, Lens.of((96, 96), None), readings)
    FaceMeter(Scheme.of(model)).face(0, 1.0, seen)


def _people(model: Model) -> None:
    points = _PLACE.apply(model.shape.mean)
    one = embedding.shipped_embedder().embed(model, _FRAME, points, _PLACE)
    embedding.similarity(one, one)
    embedding.most_redundant(one)


def _steadying(model: Model) -> None:
    steadier = Steadier(model.shape, fit := _made_up_fit(model))
    steadier.update(carried := steadier.carry(fit.window, steadier.pose), fit, 0.03, 1.0)
    RereadSchedule().due(carried, 0.03)


def _modes(_: Model) -> None:
    for mode in MODES.values():
        mode.channels.orientations(mode.channels.compute(_FRAME))


PARTS = {"people": _people, "measures": _measures, "steadying": _steadying, "modes": _modes}
"""In the order in which a first face needs them."""


def warm_up(model: Model) -> None:
    search = Search((96, 96))
    for time_s in 0.0, 1.0:  # A first frame, then a later one.
        list(search.find(model.general, _FRAME, [], [], time_s, gap_s=time_s))
    fit = model.fitter.fit(_FRAME, _PLACE.apply(model.shape.mean))
    inspect_face(model, _FRAME, fit.points)
    for part in reversed(PARTS.values()):  # A subprocess works from the other end.
        part(model)
    Track(model, fit._replace(evidence=np.inf), _FRAME, 0.0).follow(model, _FRAME, 0.03, 0.03, 1.0)


def compile_on_other_cores() -> None:
    """With an empty cache, have PARTS compiled while this process compiles the search and fit."""
    compile_in_subprocesses(__spec__.name, list(PARTS), sample=embedding.similarity)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        PARTS[name](shipped_model(DEFAULT_MODE))
