"""The order of the queue, on one thread and a clock that the test moves."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.running.queueing import (
    LARGE_SECONDS,
    MOST_LARGE,
    MOST_LARGE_EACH,
    SHORT_SECONDS,
    SLICE_SECONDS,
    STUCK_SECONDS,
    Level,
    Queue,
    Turn,
    Work,
)

TICK = 0.01


class Machine:
    def __init__(self, cores):
        self.now = 0.0
        self.queue = Queue(cores, lambda: self.now)

    def add(self, visitor, **traits):
        self.now += 1e-6
        turn = Turn(self.queue, Work(visitor, **traits))
        self.queue.enter(turn)
        return turn

    def long(self, visitor):
        return self.add(visitor, seconds=SHORT_SECONDS)

    def tick(self):
        """Each running turn computes for a moment and offers to give way. Gives those that ran."""
        self.now += TICK
        ran = list(self.queue.running)
        for turn in ran:
            self.queue.offer(turn)
        for turn in list(self.queue.waiting):
            self.queue.remind(turn)
        return ran

    def shares(self, seconds):
        return Counter(turn for _ in range(round(seconds / TICK)) for turn in self.tick())

    def order(self):
        """Each ends as soon as it has run."""
        ended = []
        while self.queue.running:
            ended.append(self.queue.running[0])
            self.now += 1e-4
            self.queue.leave(ended[-1])
        return ended


def runs(turn):
    return turn.go.is_set()


def test_visitors_take_turns_however_many_tabs_each_has():
    machine = Machine(1)
    for visitor in "aaaaabbc":
        machine.add(visitor)
    assert "".join(turn.work.visitor for turn in machine.order()) == "abcabaaa"


def test_pictures_go_before_long_jobs_and_those_before_extras_and_background():
    machine = Machine(1)
    first = machine.add("a")
    late = [machine.add("b", level=level) for level in (Level.BACKGROUND, Level.EXTRAS)]
    late += [machine.long("b"), machine.add("c")]
    assert machine.order() == [first, *late[::-1]]


def test_a_step_starts_at_once_and_the_long_job_gives_way_until_it_is_done():
    machine = Machine(1)
    long = machine.add("a")
    machine.shares(SHORT_SECONDS + TICK)
    step = machine.add("b")
    assert runs(step)
    assert machine.queue.offer(long)
    assert not runs(long)
    machine.queue.leave(step)
    assert runs(long)


def test_a_step_starts_at_once_when_another_visitor_has_every_core():
    machine = Machine(2)
    tabs = [machine.add("a") for _ in range(20)]
    assert sum(map(runs, tabs)) == 2
    assert runs(machine.add("b"))
    machine.tick()
    assert sum(map(runs, tabs)) == 1


def test_long_jobs_share_by_visitor():
    machine = Machine(1)
    one, many = machine.long("a"), [machine.long("b") for _ in range(5)]
    shares = machine.shares(4)
    assert shares[one] == pytest.approx(200, abs=10)
    assert all(shares[turn] == pytest.approx(40, abs=10) for turn in many)


@pytest.mark.parametrize("level", [Level.LONG, Level.EXTRAS, Level.BACKGROUND])
def test_lesser_work_gets_a_little_under_a_flood_of_steps(level):
    machine, ticks = Machine(1), 0
    step, lesser = machine.add("b"), machine.add("a", level=level)
    for _ in range(300):
        following = machine.add("b")
        machine.queue.leave(step)
        step = following
        ticks += lesser in machine.tick()
    assert 10 < ticks < 75


def test_background_work_leaves_the_gil_to_a_step_even_with_cores_to_spare():
    machine = Machine(8)
    background, long = machine.add("a", level=Level.BACKGROUND), machine.long("a")
    machine.add("b")
    machine.tick()
    assert (runs(background), runs(long)) == (False, True)


def test_work_that_never_offers_to_give_way_keeps_nobody_waiting():
    machine = Machine(1)
    machine.long("a")
    other = machine.long("b")
    machine.now += SLICE_SECONDS
    machine.queue.remind(other)
    assert not runs(other)
    machine.now = STUCK_SECONDS + TICK / 2
    machine.queue.remind(other)
    assert runs(other)


def test_background_work_does_not_pile_up_behind_its_like():
    machine = Machine(1)
    turns = [machine.add(visitor, level=Level.BACKGROUND) for visitor in "abcdef"]
    for _ in range(5):
        machine.now += STUCK_SECONDS + TICK
        machine.queue.remind(turns[-1])
    assert machine.queue.running == turns[:1]


def test_work_is_as_urgent_as_what_waits_for_it_but_a_long_job_stays_long():
    step, middle, index = (
        Work("a"),
        Work("b", level=Level.EXTRAS),
        Work("c", level=Level.BACKGROUND),
    )
    index.awaited_by.append(middle)
    assert index.urgency() == Level.EXTRAS
    middle.awaited_by += [step, index]
    assert index.urgency() == Level.SHORT
    index.seconds = SHORT_SECONDS
    assert index.urgency() == Level.LONG


def test_a_core_is_spare_only_if_no_other_visitor_wants_it():
    machine = Machine(2)
    long = machine.long("a")
    machine.add("a", level=Level.BACKGROUND)
    assert machine.queue.spare_cores(long.work) == 1
    machine.add("b", level=Level.BACKGROUND)
    assert not machine.queue.enter_if_spare(Turn(machine.queue, long.work))


def test_abandoned_work_is_let_out_of_the_line():
    machine, gone = Machine(1), []
    machine.add("a")
    waiting = machine.add("b", level=Level.BACKGROUND, is_abandoned=lambda: bool(gone))
    machine.queue.remind(waiting)
    assert not runs(waiting)
    gone.append(True)
    machine.queue.remind(waiting)
    assert runs(waiting)


@pytest.mark.parametrize(
    ("visitors", "most"), [("abcdefgh", MOST_LARGE), ("a" * 8, MOST_LARGE_EACH)]
)
def test_only_a_few_large_jobs_are_under_way_and_the_next_follows(visitors, most):
    machine = Machine(2)
    large = [machine.add(visitor, seconds=LARGE_SECONDS) for visitor in visitors]
    assert set(machine.shares(1)) == set(large[:most])
    step = machine.add("a")
    assert runs(step)
    for turn in step, large[0]:
        machine.queue.leave(turn)
        machine.queue.forget(turn.work)
    assert set(machine.shares(1)) == set(large[1 : most + 1])


def test_steps_that_waited_for_a_compile_are_not_held_back_among_the_large():
    machine = Machine(2)
    large = [machine.add(visitor, seconds=LARGE_SECONDS) for visitor in "abcdef"]
    step = machine.add("g")
    for _ in range(round(2 * LARGE_SECONDS / TICK)):
        machine.now += TICK
        for turn in large:
            (machine.queue.offer if runs(turn) else machine.queue.remind)(turn)
    assert step in machine.shares(1).keys() & machine.shares(1).keys()
    assert step.work.urgency() == Level.LONG


def test_a_large_job_goes_on_if_one_under_way_waits_for_it():
    machine = Machine(2)
    first, *_, last = (machine.add("a", seconds=LARGE_SECONDS) for _ in range(5))
    last.work.awaited_by.append(first.work)
    assert last in machine.shares(1)


JOBS = st.tuples(st.sampled_from("abc"), st.sampled_from(list(Level)[1:]), st.integers(1, 40))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(cores=st.integers(1, 3), jobs=st.lists(JOBS, max_size=12))
def test_every_job_finishes_and_the_cores_are_not_left_idle(cores, jobs):
    machine = Machine(cores)
    left = {machine.add(visitor, level=level): ticks for visitor, level, ticks in jobs}
    while left:
        assert machine.queue.running
        for turn in machine.tick():
            left[turn] -= 1
            if not left[turn]:
                machine.queue.leave(turn)
                del left[turn]
    assert not machine.queue.running + machine.queue.waiting
