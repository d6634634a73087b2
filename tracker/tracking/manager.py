"""The track manager of tracking by detection: it starts, verifies and ends tracks.

State        Meaning                    Becomes
tracked      has a slot                 lost, if not located, not verified, or a duplicate;
                                        passed over, if the slot policy prefers another face
passed over  detected, with no slot     tracked, if detected again when the policy grants a slot
lost         keeps its claim to a slot  tracked, if re-identified; remembered, after 60 s
remembered   has only its id, gallery   tracked or passed over, if re-identified; retired, at a cut
retired      is only a tracklet         joined to another, by offline merging

A detection that matches nobody is a new person, who starts as tracked or passed over.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.aam.fitters.fit import Fit
from tracker.aam.model import ibug
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.errors import AamtrackError
from tracker.measures.meter import FaceMeter
from tracker.results.face import Face
from tracker.tracking.fits import LastSeen, overlap, same_place
from tracker.tracking.follow.effort import SURE_EVIDENCE
from tracker.tracking.follow.track import Track
from tracker.tracking.frames import thumbnail_of
from tracker.tracking.people.association import Association, Associator, Link, verify
from tracker.tracking.people.embedding import discounted, match, shipped_embedder, similarity
from tracker.tracking.people.person import Person, Sighting, prominence
from tracker.tracking.people.slot_policy import SlotPolicy
from tracker.tracking.search.schedule import POLL_EVERY_S, Bystanders, DetectionSchedule
from tracker.tracking.search.search import SEARCH_EVERY_S, Search, everywhere
from tracker.tracking.search.template import matched_fit

_USUAL_STEP_S, _LONGEST_STEP_S = 1 / 30, 3.0
_LONGEST_FLOW_S = 0.25
"""Over a longer step, optical flow is no evidence of identity."""
_LONGEST_MATCH_S = 2.0
"""A template of a wrong fit could match its cover for ever."""
_PLACES_WATCHED = 2
_PASSED_OVER_FOR_S = 0.4
"""A face that got no slot is not fitted again so soon, or it would use up the search."""
_METER_LASTS_S = 0.5
"""Blinks are still seen if a face is lost in every other frame, as under a strobing lamp."""
_REACH_OF_A_CLICK = 0.9
"""In face widths from the centre, which takes in the hair."""


class Shot(NamedTuple):
    model: Model
    frame: np.ndarray
    time_s: float

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.shape[1], self.frame.shape[0]


@dataclass(eq=False, slots=True)
class Slot:
    track: Track
    association: Association
    meter: FaceMeter | None = None
    face: Face | None = None
    """The last one reported."""
    template: Fit | None = None
    """The last sure fit."""
    matched_s: float = 0.0
    """For how long since then it has stood in for a fit."""
    is_rescued: bool = False
    """Whether the general model placed its points in this frame, in place of a personal one."""

    @property
    def person(self) -> Person:
        return self.association.person


class _Loss(NamedTuple):
    last_seen: LastSeen
    meter: FaceMeter | None


def faces_of_photograph(shot: Shot) -> list[Track]:
    return _by_prominence(shot, everywhere(shot.model, shot.frame, []))


def _by_prominence(shot: Shot, fits: Iterable[Fit]) -> list[Track]:
    tracks = [Track(shot.model, fit, shot.frame, shot.time_s) for fit in fits]
    return sorted(tracks, key=lambda track: -prominence(track.pose, shot.size))


def _link(model: Model, before: Fit, track: Track) -> Link:
    if not match(*(shipped_embedder().embed_window(model, fit) for fit in (before, track.fit))):
        return Link.PLACE
    return Link.APPEARANCE if track.jumped else Link.FLOW


class TrackManager:
    _search: Search

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self.slots: list[Slot] = []
        self.people, self._policy, self._schedule = Associator(), SlotPolicy(), DetectionSchedule()
        self.bystanders = Bystanders(0.0)
        self.wanted_at: complex | None = None
        """The point at which to choose a face in the next frame."""
        self._losses: dict[Person, _Loss] = {}
        self._passed_over: list[Person] = []
        self._frame_size, self._time_s = (0, 0), -math.inf
        self._clock_s = self._before_s = self._rivals_due_s = 0.0
        """Unlike timestamps, the clock only goes forwards."""
        self.frame_s = _USUAL_STEP_S
        """This frame's duration: the shorter of the last two steps, to leave out pauses."""

    @property
    def chosen_id(self) -> int | None:
        chosen = self._policy.chosen
        return chosen.ids[0] if chosen and chosen.ids else None

    def choose(self, face_id: int | None) -> None:
        person = None if face_id is None else self.people.with_id(face_id)
        if face_id is not None and person is None:
            raise AamtrackError(f"no face that is remembered has the id {face_id}")
        self._policy.choose(person)
        self.wanted_at, self._rivals_due_s = None, self._clock_s
        self._schedule.alert()

    def resize(self, size: int) -> None:
        self.size, self._passed_over = size, []
        for person in self._policy.in_order(self._followed())[size:]:
            self._dismiss(person)

    def renumber(self) -> None:
        self.people.renumber(self._policy.keep_only(self._followed()))
        self._losses, self._passed_over = {}, []

    def cut(self) -> None:
        if self._policy.chosen and self.wanted_at is None:  # A choice outlasts a seek.
            self.wanted_at = self._policy.chosen.latest.place.centre
        self.interrupt()
        self.people.cut()
        self._policy = SlotPolicy()

    def interrupt(self) -> None:
        """Drop every track. The next frame detects and re-identifies the faces."""
        for slot in self.slots:
            slot.person.leave(self._clock_s)
        self.slots, self._losses, self._passed_over = [], {}, []
        self.bystanders = Bystanders(self._clock_s)
        self._frame_size, self._time_s = (0, 0), -math.inf

    def advance(self, shot: Shot, steadiness: float) -> None:
        chosen_model, frame, time_s = shot
        if (model := chosen_model.general) is not chosen_model:
            shot = Shot(model, frame, time_s)
        if shot.size != self._frame_size:
            self.interrupt()
            self._frame_size, self._search = shot.size, Search(shot.size)
        gap_s, self._time_s = time_s - self._time_s, time_s
        passed_s = max(gap_s, 1e-3) if 0 < gap_s < math.inf else _USUAL_STEP_S
        self.frame_s = min(passed_s, self._clock_s - self._before_s or passed_s)
        self._before_s, self._clock_s = self._clock_s, self._clock_s + passed_s

        step_s, due, held = min(passed_s, _LONGEST_STEP_S), {}, set()
        for slot in self.slots.copy():
            before, step = slot.track.fit, (frame, time_s, step_s, steadiness)
            if before.evidence >= SURE_EVIDENCE:
                slot.template, slot.matched_s = before, 0.0
            if chosen_model.is_personal and slot.track.follow(chosen_model, *step):
                held.add(slot)
            if slot not in held and not slot.track.follow(model, *step):
                self._hold_or_lose(slot, shot)
            elif slot.track.jumped or step_s > _LONGEST_FLOW_S:
                due[slot] = _link(model, before, slot.track)
            elif self._clock_s >= slot.association.next_check_s:
                due[slot] = Link.FLOW
        if len(self.slots) > 1:
            self._drop_duplicates(shot)
        if due:
            self._check(shot, {slot: link for slot, link in due.items() if slot in self.slots})
        if self.wanted_at is not None:
            self._choose_at(shot, self.wanted_at)
        elif len(self.slots) < self.size:
            self._fill(shot, gap_s)
        elif self._clock_s >= self._rivals_due_s:
            self._search_for_rivals(shot)
        if self._clock_s >= self.bystanders.due_s:
            self.bystanders.update(model, frame, [s.track.pose for s in self.slots], self._clock_s)
        for slot in self.slots:
            slot.is_rescued = chosen_model.is_personal and slot not in held
        if chosen := self._policy.chosen:
            self.slots.sort(key=lambda slot: slot.person is not chosen)

    def _followed(self) -> list[Person]:
        return [slot.person for slot in self.slots]

    def _sighting(self, shot: Shot, track: Track) -> Sighting:
        embedding = shipped_embedder().embed(shot.model, shot.frame, track.fit.points, track.pose)
        points = track.points[: ibug.N_POINTS].copy()
        # Only the nonlinear fitter's point confidence says whether a point is covered.
        visible = float(track.fit.point_confidence.mean()) if shot.model.is_nonlinear else 1
        where = points, track.pose, self._clock_s, shot.size, thumbnail_of(shot.frame)
        return Sighting(discounted(embedding, visible), *where, track.fit.evidence, visible)

    def _hold_or_lose(self, slot: Slot, shot: Shot) -> None:
        (model, frame, time_s), place = shot, slot.track.pose
        slot.matched_s += self._clock_s - self._before_s
        template = slot.template if slot.matched_s <= _LONGEST_MATCH_S else None
        if template and (fit := matched_fit(model, frame, template, place)):
            slot.track = Track(model, fit, frame, time_s)
            slot.track.fit = fit  # The part networks would read a rotation from the cover.
        else:
            self._mark_lost(slot, place)

    def _mark_lost(self, slot: Slot, place: Similarity | None = None) -> None:
        """`place` is None if the track has drifted to another person."""
        person = slot.person
        self.slots.remove(slot)
        person.leave(self._before_s, place)
        self._losses[person] = _Loss(slot.track.last_seen(), slot.meter)

    def _dismiss(self, person: Person) -> None:
        self.bystanders.add(self.slots.pop(self._followed().index(person)).track.pose)
        self._policy.withdraw(person)

    def _drop_duplicates(self, shot: Shot) -> None:
        """Of two tracks on one face, drop the one whose gallery is less similar to it."""
        for pair in itertools.combinations(self.slots, 2):
            if same_place(*(s.track.pose for s in pair)) and all(s in self.slots for s in pair):
                both = np.vstack([self._sighting(shot, slot.track).embedding for slot in pair])
                self._mark_lost(min(pair, key=lambda slot: similarity(slot.person.gallery, both)))

    def _check(self, shot: Shot, links: dict[Slot, Link]) -> None:
        """Release every failed track before re-identifying any: at a cut, two may swap places."""
        changed, step_s = [], self._clock_s - self._before_s
        for slot, link in links.items():
            sighting, person = self._sighting(shot, slot.track), slot.person
            if not verify(slot.association, sighting, link, step_s):
                self._mark_lost(slot)
                # An embedding of two overlapping faces would be taken for a third person.
                if not any(overlap(slot.track.pose, other.track.pose) for other in self.slots):
                    changed.append((slot.track, sighting))
            elif self.people.reconsider(slot.association, self._followed()):
                self._policy.hand_over(person, slot.person)
                self._losses.pop(slot.person, None)
        for track, sighting in changed:
            self._admit(track, self._identify(sighting))

    def _identify(self, sighting: Sighting) -> Association:
        beside = [p for p in self._passed_over if p.latest.time_s == self._clock_s]
        return self.people.identify(sighting, self._followed() + beside)

    def _admit(self, track: Track, association: Association) -> None:
        person, followed = association.person, self._followed()
        if self.size - len(followed) <= self._policy.kept_from(person, followed):
            if (loser := self._policy.displaced_by(person, followed)) is None:
                self._passed_over.append(person)
                self.bystanders.add(track.pose)
                return
            self._dismiss(loser)
        self._policy.grant(person)
        self.bystanders.recheck()
        loss = self._losses.pop(person, None)
        is_brief = loss and abs(self._time_s - loss.last_seen.time_s) < _METER_LASTS_S
        self.slots.append(Slot(track, association, loss.meter if loss and is_brief else None))

    def _taken_and_awaited(self) -> tuple[list[Similarity], list[LastSeen]]:
        """The places to skip, and the lost tracks' places, which are searched first."""
        self._policy.expire(self._followed(), self._clock_s)
        self._losses = {p: loss for p, loss in self._losses.items() if p in self._policy}
        since_s = self._clock_s - _PASSED_OVER_FOR_S
        self._passed_over = [p for p in self._passed_over if p.latest.time_s > since_s]
        taken = [s.track.pose for s in self.slots] + [p.latest.place for p in self._passed_over]
        newest = itertools.islice(reversed(self._losses.values()), _PLACES_WATCHED)
        return taken, [loss.last_seen for loss in newest]

    def _fill(self, shot: Shot, gap_s: float) -> None:
        model, frame, time_s = shot
        fits = self._search.find(model, frame, *self._taken_and_awaited(), time_s, gap_s)
        if gap_s == math.inf:  # A first frame, whose faces are all compared.
            self._offer(shot, _by_prominence(shot, fits))
            self._plan_next_poll()
            return
        for fit in fits:
            self._offer(shot, [Track(model, fit, frame, time_s)])
            if len(self.slots) == self.size:
                return

    def _plan_next_poll(self) -> None:
        self._rivals_due_s = self._clock_s + POLL_EVERY_S
        if any(slot.person.is_passing for slot in self.slots):  # Such a slot is all but free.
            self._rivals_due_s = self._clock_s + SEARCH_EVERY_S
            self._schedule.alert()

    def _search_for_rivals(self, shot: Shot) -> None:
        """With every slot full, search for a face that the slot policy prefers."""
        self._plan_next_poll()
        smallest_px, size = self._policy.smallest_rival_px(self._followed()), shot.size
        poll = thumbnail_of(shot.frame), size[0] * size[1], smallest_px, self._clock_s
        if smallest_px >= min(size) or not self._schedule.is_due(*poll):
            return
        taken, _ = self._taken_and_awaited()
        fits = self._search.rivals(shot.model, shot.frame, taken, smallest_px)
        self._offer(shot, _by_prominence(shot, fits))
        if any(p.is_undecided and p.latest.prominence >= smallest_px for p in self._passed_over):
            self._schedule.alert()

    def _offer(self, shot: Shot, tracks: list[Track]) -> None:
        for track in tracks:
            self._admit(track, self._identify(self._sighting(shot, track)))

    def _choose_at(self, shot: Shot, point: complex) -> None:
        """Identifies the other faces too, so that none is later matched to the chosen one."""
        self.wanted_at = None
        found: list[Slot] = []
        for track in faces_of_photograph(shot):
            if not any(same_place(track.pose, slot.track.pose) for slot in self.slots):
                others = [slot.person for slot in self.slots + found]
                found.append(Slot(track, self.people.identify(self._sighting(shot, track), others)))

        def distance(slot: Slot) -> float:
            return abs(slot.track.pose.centre - point) / slot.track.pose.scale

        nearest = min(self.slots + found, key=distance, default=None)
        if nearest and distance(nearest) < _REACH_OF_A_CLICK:
            self._policy.choose(nearest.association.person)
        for slot in found:
            self._admit(slot.track, slot.association)
