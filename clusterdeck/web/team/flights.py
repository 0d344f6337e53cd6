"""Stages under way in other processes, which this one waits for instead of repeating them.

Each process tells the others what it has been computing for a while, and what it waits for. Of
two that began the same stage, the later one gives way. There is no lock to take on the way to a
result, and none that a killed process could leave behind.
"""

import threading
import time
from dataclasses import dataclass

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.running.cache import Cache
from clusterdeck.engine.running.jobs import Flight, Job, Progress, flights, flights_elsewhere
from clusterdeck.engine.running.queueing import Level, Queue, Turn, Work
from clusterdeck.web.team.link import Link
from clusterdeck.web.team.results import SharedResults

# Well within the time for which a replaced drawing runs on, so that its successor can join it.
_TICK_SECONDS = 0.025
_REPEAT_SECONDS = 0.5
# A process that has said nothing for so long is taken for dead.
SILENCE_SECONDS = 3.0
_LARGEST_FRAME_BYTES = 4 * 2**20


@dataclass(frozen=True, slots=True)
class _Claim:
    # When the stage began and in which process. The lowest wins.
    rank: tuple[float, str]
    progress: Progress | None


@dataclass(frozen=True, slots=True)
class _Doing:
    claims: dict[str, _Claim]
    # With the urgency of the work that waits.
    wanted: dict[str, Level]


class SharedFlights:
    def __init__(self, link: Link, cache: Cache, results: SharedResults, queue: Queue) -> None:
        self._link, self._cache_id, self._results = link, id(cache), results
        self._queue = queue
        self._lock = threading.Lock()
        self._others: dict[str, tuple[float, _Doing]] = {}
        self._told, self._told_at = _Doing({}, {}), 0.0
        self._frames_sent: dict[str, Matrix] = {}
        # These stand for the other processes among a stage's waiters, and in the queue.
        self._stand_in = Job()
        self._lenders: dict[Flight, Work] = {}
        link.on("doing", self._hear)
        link.on("frame", self._show)
        threading.Thread(target=self._keep_up, name="redis", daemon=True).start()

    def _keep_up(self) -> None:
        while not self._link.closed.wait(_TICK_SECONDS):
            self._follow_others()
            self._tell_others()
        self._follow_others()

    def _hear(self, process: str, doing: _Doing) -> None:
        with self._lock:
            self._others[process] = time.monotonic(), doing
        self._follow_others()

    def _show(self, key: str, frame: Matrix) -> None:
        if flight := flights_elsewhere.get((self._cache_id, key)):
            flight.owner.preview(frame)

    def _own(self, table: dict[tuple[int, str], Flight]) -> dict[str, Flight]:
        return {key: it for (cache, key), it in table.copy().items() if cache == self._cache_id}

    def _follow_others(self) -> None:
        with self._lock:
            since = time.monotonic() - SILENCE_SECONDS
            self._others = {
                name: news
                for name, news in self._others.items()
                if news[0] > since and self._link.is_up
            }
            here, others = self._own(flights), [doing for _, doing in self._others.values()]
            ahead = {
                key: claim
                for doing in others
                for key, claim in doing.claims.items()
                if key not in here or claim.rank < (here[key].began, self._link.name)
            }
            for key in self._own(flights_elsewhere).keys() - ahead:
                flights_elsewhere.pop((self._cache_id, key)).land()
            for key, claim in ahead.items():
                if (self._cache_id, key) not in flights_elsewhere:
                    flights_elsewhere[self._cache_id, key] = self._proxy()
                flights_elsewhere[self._cache_id, key].owner.progress = claim.progress
            self._hold(
                {
                    flight: min(levels)
                    for key, flight in here.items()
                    if (levels := [doing.wanted[key] for doing in others if key in doing.wanted])
                }
            )

    def _proxy(self) -> Flight:
        """Its work never runs, and is as urgent as whatever waits for it."""
        return Flight(Job(), turn=Turn(self._queue, Work("", level=Level.BACKGROUND)))

    def _hold(self, wanted: dict[Flight, Level]) -> None:
        """Keep these stages going for the other processes, even if they are cancelled here."""
        for flight in self._lenders.keys() - wanted:
            flight.waiters.discard(self._stand_in)
            lender = self._lenders.pop(flight)
            if flight.turn:
                flight.turn.work.awaited_by.remove(lender)
        for flight, level in wanted.items():
            if flight not in self._lenders:
                flight.waiters.add(self._stand_in)
                self._lenders[flight] = Work("")
                if flight.turn:
                    flight.turn.work.awaited_by.append(self._lenders[flight])
            self._lenders[flight].level = level

    def _tell_others(self) -> None:
        here, now = self._own(flights), time.time()
        # A claim lasts until its result can be fetched.
        claims = {k: it for k, it in self._told.claims.items() if self._results.is_unwritten(k)}
        for key, flight in here.items():
            if now - flight.began > _TICK_SECONDS:
                claims[key] = _Claim((flight.began, self._link.name), flight.owner.progress)
        wanted = {
            key: flight.turn.work.urgency()
            for key, flight in self._own(flights_elsewhere).items()
            if flight.waiters and flight.turn
        }
        doing = _Doing(claims, wanted)
        is_due = (claims or doing.wanted) and time.monotonic() - self._told_at > _REPEAT_SECONDS
        if doing != self._told or is_due:
            self._told, self._told_at = doing, time.monotonic()
            self._link.tell("doing", self._link.name, doing)

        frames = {
            key: frame
            for key, flight in here.items()
            if self._stand_in in flight.waiters and (frame := flight.owner.frame) is not None
        }
        for key, frame in frames.items():
            if frame is not self._frames_sent.get(key) and frame.nbytes <= _LARGEST_FRAME_BYTES:
                self._link.tell("frame", key, frame)
        self._frames_sent = frames
