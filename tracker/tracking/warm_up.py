"""Running every kernel once, on a picture that needs no file."""

import numpy as np

from tracker.aam.model import Model
from tracker.aam.modes import MODES
from tracker.aam.shape import Similarity
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.scheme import Scheme
from tracker.tracking.follow.steadying import Steadier
from tracker.tracking.follow.track import Track
from tracker.tracking.inspection import inspect_face
from tracker.tracking.people import looks
from tracker.tracking.search.search import Search


def warm_up(model: Model) -> None:
    frame = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)
    for mode in MODES.values():
        mode.channels.orientations(mode.channels.compute(frame))
    fit = model.fitter.fit(frame, Similarity(50 + 0j, 48 + 48j).apply(model.shape.mean))
    steadier = Steadier(model.shape, fit)
    steadier.update(steadier.carry(fit.window, steadier.pose), fit, 0.03, 1.0)
    Track(model, fit._replace(evidence=np.inf), 0.0).follow(model, frame, 0.03, 0.03, 1.0)
    look = looks.shipped_describer().look(model, frame, fit.points, model.shape.pose_of(fit.points))
    looks.likeness(look, look)
    looks.most_needless(look)
    lens = Lens.of((96, 96), None)
    seen = Observation(fit.points, fit.points, fit.point_confidence, 0.0, lens, fit.readings)
    FaceMeter(Scheme.of(model)).face(0, 1.0, seen)
    search = Search((96, 96))
    for time_s in 0.0, 1.0:  # A first frame, then a later one.
        list(search.find(model, frame, [], [], time_s, gap_s=time_s))
    inspect_face(model, frame, fit.points)
