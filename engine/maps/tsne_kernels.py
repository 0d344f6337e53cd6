"""The forces of t-SNE in the plane, in single precision. Points are rows of (x, y)."""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Floats32, Indices
from clusterdeck.engine.neighbors.kdtree import LEAF
from clusterdeck.engine.parallel import kernel

# The fields of a node: its centre of mass, its mass and its box.
X, Y, MASS, LEFT, RIGHT, BOTTOM, TOP = range(7)
FIELDS = 8

# A node acts as one mass when its diagonal is below this share of its distance.
_OPENING = 0.6
_LONGEST_STEP = 5.0
_MOMENTUM = 0.8
_ONE, _ZERO = np.float32(1), np.float32(0)


@kernel(fastmath=True)
def refit(
    points: Floats32,
    order: Indices,
    start: Indices,
    right: Indices,
    lined: Floats32,
    nodes: Floats32,
) -> None:
    """Bring a kd-tree up to date with moved points. `lined` gets x and y in the tree's order."""
    for node in range(len(start) - 1, -1, -1):
        if right[node]:
            one, other = node + 1, right[node]
            mass = nodes[one, MASS] + nodes[other, MASS]
            share = nodes[other, MASS] / mass
            nodes[node, MASS] = mass
            for field in (X, Y):
                nodes[node, field] = nodes[one, field] * (1 - share) + nodes[other, field] * share
            for field in (LEFT, BOTTOM):
                nodes[node, field] = min(nodes[one, field], nodes[other, field])
                nodes[node, field + 1] = max(nodes[one, field + 1], nodes[other, field + 1])
            continue
        first, end = start[node], min(start[node] + LEAF, len(order))
        nodes[node, MASS] = end - first
        for axis in range(2):
            total, least = _ZERO, points[order[first], axis]
            most = least
            for position in range(first, end):
                lined[axis, position] = value = points[order[position], axis]
                total, least, most = total + value, min(least, value), max(most, value)
            nodes[node, axis] = total / (end - first)
            nodes[node, LEFT + 2 * axis], nodes[node, RIGHT + 2 * axis] = least, most


@kernel(fastmath=True)
def repel(
    order: Indices,
    start: Indices,
    right: Indices,
    lined: Floats32,
    nodes: Floats32,
    first: int,
    end: int,
    pushes: Floats32,
) -> None:
    """For the leaves from position `first` to `end`: each row's push, and its sum of kernels.

    A leaf's points share one list of masses, so the sum over it runs on vector instructions.
    """
    room = len(order) + 2 * LEAF
    xs, ys = np.empty(room, np.float32), np.empty(room, np.float32)
    masses, stack = np.empty(room, np.float32), np.empty(64, np.int64)
    for home in range(len(start)):
        if right[home] or not first <= start[home] < end:
            continue
        count = depth = stack[0] = 0
        while depth >= 0:
            node = stack[depth]
            depth -= 1
            x, y = nodes[node, X], nodes[node, Y]
            dx = x - min(max(x, nodes[home, LEFT]), nodes[home, RIGHT])
            dy = y - min(max(y, nodes[home, BOTTOM]), nodes[home, TOP])
            width = nodes[node, RIGHT] - nodes[node, LEFT]
            height = nodes[node, TOP] - nodes[node, BOTTOM]
            # The kernel is flat within a distance of 1, which counts as a distance too.
            if width * width + height * height < _OPENING**2 * (dx * dx + dy * dy + 0.1):
                xs[count], ys[count], masses[count] = x, y, nodes[node, MASS]
                count += 1
            elif right[node]:
                stack[depth + 1], stack[depth + 2] = right[node], node + 1
                depth += 2
            else:
                source, target = np.uint64(start[node]), np.uint64(count)
                for step in range(np.uint64(nodes[node, MASS])):
                    xs[target + step] = lined[0, source + step]
                    ys[target + step] = lined[1, source + step]
                    masses[target + step] = _ONE
                count += int(nodes[node, MASS])
        while count % (2 * LEAF):
            xs[count] = ys[count] = masses[count] = _ZERO
            count += 1

        for position in range(start[home], min(start[home] + LEAF, len(order))):
            x, y = lined[0, position], lined[1, position]
            push_x = push_y = total = _ZERO
            for entry in range(count):
                dx, dy = x - xs[entry], y - ys[entry]
                closeness = _ONE / (_ONE + dx * dx + dy * dy)
                weighted = masses[entry] * closeness
                total += weighted
                push_x += weighted * closeness * dx
                push_y += weighted * closeness * dy
            row = order[position]
            pushes[row, 0], pushes[row, 1], pushes[row, 2] = push_x, push_y, total - _ONE


@kernel(fastmath=True)
def attract(
    points: Floats32,
    starts: Indices,
    others: Codes,
    weights: Floats32,
    first: int,
    end: int,
    pulls: Floats32,
) -> None:
    for row in range(first, end):
        x, y = points[row, 0], points[row, 1]
        pull_x = pull_y = _ZERO
        for link in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            other = np.uint32(others[link])
            dx, dy = x - points[other, 0], y - points[other, 1]
            strength = weights[link] / (_ONE + dx * dx + dy * dy)
            pull_x += strength * dx
            pull_y += strength * dy
        pulls[row, 0], pulls[row, 1] = pull_x, pull_y


@kernel(fastmath=True)
def descend(points: Array, gradient: Array, velocity: Array, gains: Array, rate: float) -> None:
    """A step with momentum, on flat arrays. A coordinate's gain grows while it keeps its course."""
    for entry in range(len(points)):
        on_course = gradient[entry] * velocity[entry] < 0
        gains[entry] = gains[entry] + 0.2 if on_course else max(gains[entry] * 0.8, 0.01)
        step = _MOMENTUM * velocity[entry] - rate * gains[entry] * gradient[entry]
        velocity[entry] = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        points[entry] += velocity[entry]
