"""Who may use the cores now. Nothing here waits: `turns` does that."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

# A turn lasts this long before an equal may have it. Most steps should end within their first.
SLICE_SECONDS, _SHORT_SLICE_SECONDS = 0.03, 0.1
# A job that has computed for longer yields to those that have not.
SHORT_SECONDS = 0.25
# A thread that has not offered to give way for this long keeps nobody waiting. Extras and
# background work wait longer, or they would pile up behind each other's kernels.
STUCK_SECONDS, _LONG_STUCK_SECONDS = 0.15, 2.0
# A level that has not run for this long, times its number, gets a slice ahead of all others.
STARVED_SECONDS = 0.15
# Jobs that compute for longer are taken to hold much memory, so only a few go on at a time.
LARGE_SECONDS = 3.0
MOST_LARGE, MOST_LARGE_EACH = 6, 3
# Of the time between two offers, no more is charged. Most such silences are waits for a compile or
# an import, after which a small job would else be held back among the large.
SILENCE_SECONDS = 0.5

_REPLAN_SECONDS = 0.005


class Level(IntEnum):
    """Lower goes first."""

    STARVED = -1
    # Someone is waiting for it.
    SHORT = 0
    LONG = 1
    # It follows a picture, as scores do.
    EXTRAS = 2
    BACKGROUND = 3


@dataclass(eq=False)
class Work:
    """One request's computing, on however many threads."""

    visitor: str
    is_abandoned: Callable[[], bool] = lambda: False
    # Work whose result nobody is asking for just now counts as background.
    is_watched: Callable[[], bool] = lambda: True
    # Is told again and again how many seconds it has been queued, and at last 0.
    on_queued: Callable[[float], None] = lambda _: None
    # Since when its user has waited, if that was for an earlier request which this one replaces.
    asked: float = math.inf
    level: Level = Level.SHORT
    # Other work that waits for a stage of this one.
    awaited_by: list["Work"] = field(default_factory=list)
    # For how long any of its threads has had a turn, up to the time `charged`.
    seconds: float = 0.0
    charged: float = 0.0
    is_large: bool = False

    def urgency(self) -> Level:
        """Waiting work lends its urgency, but does not make a long job short."""
        level, behind = Level.BACKGROUND, [self]
        for work in behind:  # With several threads each, two may wait for one another.
            if work.level < level and work.is_watched():
                level = work.level
            if work.awaited_by:
                behind += [other for other in tuple(work.awaited_by) if other not in behind]
        return level if self.seconds < SHORT_SECONDS else max(level, Level.LONG)


@dataclass(eq=False)
class Turn:
    """One thread's place in the queue."""

    queue: "Queue"
    work: Work
    # When it began to wait or to run, when its visitor last ran at its level, and when it last
    # offered to give way.
    since: float = 0.0
    served: float = 0.0
    offered: float = 0.0
    is_starved: bool = False
    is_chosen: bool = False
    go: threading.Event = field(default_factory=threading.Event)


class Queue:
    """By level, and within a level the visitors in turn, however many jobs each has."""

    def __init__(self, cores: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._cores, self.clock = cores, clock
        self._lock = threading.Lock()
        self.running: list[Turn] = []
        self.waiting: list[Turn] = []
        self._large: list[Work] = []
        self._planned = clock()
        self._ran = dict.fromkeys(Level, self._planned)

    def enter(self, turn: Turn) -> None:
        """Line up. `turn.go` is set when it may run."""
        with self._lock:
            is_short = turn.work.urgency() == Level.SHORT
            self._line_up(turn, turn.work.asked if is_short else math.inf)

    def enter_if_spare(self, turn: Turn) -> bool:
        with self._lock:
            if is_spare := self.spare_cores(turn.work) > 0:
                self._start(turn)
            return is_spare

    def offer(self, turn: Turn) -> bool:
        """A running turn offers to give way. If that is taken up, it is in line again."""
        now = self.clock()
        if now - turn.offered > SILENCE_SECONDS:
            with self._lock:
                self._charge(turn, now)
                turn.work.charged = now
        turn.offered = now
        if turn.is_chosen and turn.offered - self._planned < _REPLAN_SECONDS:
            return False
        with self._lock:
            self._plan()
            if turn.is_chosen or _is_ending(turn.work):
                return False
            self._remove(turn)
            self._line_up(turn)
            return True

    def remind(self, turn: Turn) -> None:
        """A waiting turn calls this now and then, since time alone changes the order."""
        if self.clock() - self._planned >= _REPLAN_SECONDS or _is_ending(turn.work):
            with self._lock:
                self._plan()
                self._let_end(turn)

    def leave(self, turn: Turn) -> None:
        with self._lock:
            self._remove(turn)
            self._plan()

    def forget(self, work: Work) -> None:
        if work.is_large:
            with self._lock:
                self._large.remove(work)
                self._plan()

    def spare_cores(self, work: Work) -> int:
        """Those that no other visitor wants, nor any of this one's work that is as urgent."""
        level = work.urgency()
        return self._cores - sum(
            turn.work.visitor != work.visitor or turn.work.urgency() <= level
            for turn in (*self.running, *self.waiting)
            if not self._is_held_back(turn.work)
        )

    def _line_up(self, turn: Turn, asked: float = math.inf) -> None:
        turn.go.clear()
        turn.since = self.clock()
        turn.served = min(asked, turn.since)
        self.waiting.append(turn)
        self._plan()
        self._let_end(turn)

    def _let_end(self, turn: Turn) -> None:
        """Abandoned work only has to reach its next check, and then frees its memory."""
        if not turn.go.is_set() and _is_ending(turn.work):
            self._start(turn)

    def _start(self, turn: Turn) -> None:
        if turn in self.waiting:
            self.waiting.remove(turn)
        self.running.append(turn)
        turn.since = turn.offered = self.clock()
        turn.is_chosen = True
        turn.go.set()

    def _remove(self, turn: Turn) -> None:
        turn.is_starved = False
        if turn in self.waiting:
            self.waiting.remove(turn)
        elif turn in self.running:
            self.running.remove(turn)
            now, level = self.clock(), turn.work.urgency()
            self._charge(turn, now)
            for other in () if _is_ending(turn.work) else self.waiting:
                if other.work.visitor == turn.work.visitor and other.work.urgency() == level:
                    other.served = now

    def _charge(self, turn: Turn, now: float) -> None:
        self._ran[turn.work.urgency()] = now
        start = max(turn.work.charged, turn.since)
        if (end := min(now, turn.offered + SILENCE_SECONDS)) > start:
            turn.work.seconds += end - start
            turn.work.charged = end

    def _plan(self) -> None:
        """Choose who should run now. The others learn of it when they next offer to give way."""
        now = self.clock()
        for turn in self.running:
            self._charge(turn, now)
            turn.is_starved &= now - turn.since < SLICE_SECONDS
            turn.is_chosen = False
        self._planned = now
        active = [turn for turn in self.running if now - turn.offered < STUCK_SECONDS]
        levels = self._in_order(active, now)
        chosen = list(levels)[: self._cores]
        if any(levels[turn] == Level.SHORT for turn in chosen):
            # On a core of their own they would still take half of the GIL.
            chosen = [turn for turn in chosen if levels[turn] < Level.EXTRAS]
        for turn in chosen:
            turn.is_chosen = True
            if not turn.go.is_set() and self._has_room(turn, levels[turn], now):
                self._start(turn)

    def _has_room(self, turn: Turn, level: Level, now: float) -> bool:
        """Lesser work, and another visitor's second thread, will give way soon enough."""
        stuck = STUCK_SECONDS if level < Level.EXTRAS else _LONG_STUCK_SECONDS
        ahead = [
            each.work.visitor
            for each in self.running
            if now - each.offered < stuck and _level(each) <= level
        ]
        own = ahead.count(turn.work.visitor)
        return own + len(set(ahead) - {turn.work.visitor}) < self._cores

    def _in_order(self, active: list[Turn], now: float) -> dict[Turn, Level]:
        """Those that may run, each with its level."""

        def lateness(turn: Turn) -> tuple[bool, float, float]:
            if not turn.go.is_set():
                return False, turn.served, turn.since
            is_short = turn.work.urgency() == Level.SHORT
            is_over = now - turn.since >= (_SHORT_SLICE_SECONDS if is_short else SLICE_SECONDS)
            return is_over, -math.inf, -turn.since if is_over else turn.since

        places: dict[Turn, tuple[Level, int]] = {}
        each_has: Counter[tuple[str, Level]] = Counter()
        for turn in sorted((*active, *self.waiting), key=lateness):
            work, level = turn.work, turn.work.urgency()
            if not self._admits(work):
                continue
            has_waited = now - max(turn.since, self._ran[level])
            if level > Level.SHORT and has_waited > level * STARVED_SECONDS:
                turn.is_starved, self._ran[level] = True, now
            each_has[work.visitor, level] += 1
            places[turn] = _level(turn), each_has[work.visitor, level]
        return {turn: places[turn][0] for turn in sorted(places, key=places.__getitem__)}

    def _admits(self, work: Work) -> bool:
        """Count `work` among the large once it is, if there is room."""
        if self._is_held_back(work):
            is_wanted = work.level < Level.BACKGROUND
            rivals = [w.visitor for w in self._large if w.level < Level.BACKGROUND or not is_wanted]
            if len(rivals) >= MOST_LARGE or rivals.count(work.visitor) >= MOST_LARGE_EACH:
                return False
            work.is_large = True
            self._large.append(work)
        return True

    def _is_held_back(self, work: Work) -> bool:
        return work.seconds >= LARGE_SECONDS and not work.is_large and not work.awaited_by


def _is_ending(work: Work) -> bool:
    return not work.awaited_by and work.is_abandoned()


def _level(turn: Turn) -> Level:
    return Level.STARVED if turn.is_starved else turn.work.urgency()
