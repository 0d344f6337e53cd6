"""The forces of t-SNE in two or three dimensions, in single precision. Points are rows.

`axes` is `(0, 1)` or `(0, 1, 2)`. A tuple's length is part of its type, so numba compiles the
plane's kernels without a trace of the third axis.
"""

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Floats32, Indices
from clusterdeck.engine.neighbors.kdtree import LEAF
from clusterdeck.engine.running.compiling import kernel

Axes = tuple[int, ...]

# The fields of a node: its mass, and for each axis its centre of mass and the ends of its box.
MASS, CENTER, LOW, HIGH = range(4)
PER_AXIS = 3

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
    """Bring a kd-tree up to date with moved points. `lined` gets each axis in the tree's order."""
    for node in range(len(start) - 1, -1, -1):
        if right[node]:
            one, other = node + 1, right[node]
            mass = nodes[one, MASS] + nodes[other, MASS]
            share = nodes[other, MASS] / mass
            nodes[node, MASS] = mass
            for at in range(0, PER_AXIS * len(lined), PER_AXIS):
                center, low, high = at + CENTER, at + LOW, at + HIGH
                nodes[node, center] = (
                    nodes[one, center] * (1 - share) + nodes[other, center] * share
                )
                nodes[node, low] = min(nodes[one, low], nodes[other, low])
                nodes[node, high] = max(nodes[one, high], nodes[other, high])
            continue
        first, end = start[node], min(start[node] + LEAF, len(order))
        nodes[node, MASS] = end - first
        for axis in range(len(lined)):
            total, least = _ZERO, points[order[first], axis]
            most = least
            for position in range(first, end):
                lined[axis, position] = value = points[order[position], axis]
                total, least, most = total + value, min(least, value), max(most, value)
            at = PER_AXIS * axis
            nodes[node, at + CENTER] = total / (end - first)
            nodes[node, at + LOW], nodes[node, at + HIGH] = least, most


@kernel(fastmath=True)
def repel(
    axes: Axes,
    order: Indices,
    start: Indices,
    right: Indices,
    lined: Floats32,
    nodes: Floats32,
    first: int,
    end: int,
    pushes: Floats32,
) -> None:
    """For the leaves from position `first` to `end`: each row's push, then its sum of kernels.

    A leaf's points share one list of masses, so the sum over it runs on vector instructions.
    """
    room, deep = len(order) + 2 * LEAF, len(axes) == 3
    places, masses = np.empty((len(axes), room), np.float32), np.empty(room, np.float32)
    stack = np.empty(64, np.int64)
    for home in range(len(start)):
        if right[home] or not first <= start[home] < end:
            continue
        count = depth = stack[0] = 0
        while depth >= 0:
            node = stack[depth]
            depth -= 1
            diagonal = distance = _ZERO
            for at in range(0, PER_AXIS * len(axes), PER_AXIS):
                center = nodes[node, at + CENTER]
                gap = center - min(max(center, nodes[home, at + LOW]), nodes[home, at + HIGH])
                width = nodes[node, at + HIGH] - nodes[node, at + LOW]
                diagonal, distance = diagonal + width * width, distance + gap * gap
            # The kernel is flat within a distance of 1, which counts as a distance too.
            if diagonal < _OPENING**2 * (distance + 0.1):
                for axis in range(len(axes)):
                    places[axis, count] = nodes[node, PER_AXIS * axis + CENTER]
                masses[count] = nodes[node, MASS]
                count += 1
            elif right[node]:
                stack[depth + 1], stack[depth + 2] = right[node], node + 1
                depth += 2
            else:
                source, target = np.uint64(start[node]), np.uint64(count)
                for step in range(np.uint64(nodes[node, MASS])):
                    for axis in range(len(axes)):
                        places[axis, target + step] = lined[axis, source + step]
                    masses[target + step] = _ONE
                count += int(nodes[node, MASS])
        while count % (2 * LEAF):
            for axis in range(len(axes)):
                places[axis, count] = _ZERO
            masses[count] = _ZERO
            count += 1

        for position in range(start[home], min(start[home] + LEAF, len(order))):
            x, y, z = lined[0, position], lined[1, position], lined[-1, position]
            push_x = push_y = push_z = total = _ZERO
            for entry in range(count):
                dx, dy = x - places[0, entry], y - places[1, entry]
                dz = z - places[2, entry] if deep else _ZERO
                closeness = _ONE / (_ONE + dx * dx + dy * dy + dz * dz)
                weighted = masses[entry] * closeness
                total += weighted
                push_x += weighted * closeness * dx
                push_y += weighted * closeness * dy
                push_z += weighted * closeness * dz
            row = order[position]
            pushes[row, 0], pushes[row, 1], pushes[row, 2] = push_x, push_y, push_z
            pushes[row, len(axes)] = total - _ONE


@kernel(fastmath=True)
def attract(
    axes: Axes,
    points: Floats32,
    starts: Indices,
    others: Codes,
    weights: Floats32,
    first: int,
    end: int,
    pulls: Floats32,
) -> None:
    deep = len(axes) == 3
    # In the plane, both coordinates of a point are fetched as one word.
    words = points.ravel()[: points.size // 2 * 2].view(np.uint64)
    for row in range(first, end):
        x, y, z = points[row, 0], points[row, 1], points[row, -1]
        pull_x = pull_y = pull_z = _ZERO
        for link in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            other = np.uint32(others[link])
            if deep:
                dx, dy, dz = x - points[other, 0], y - points[other, 1], z - points[other, 2]
            else:
                low, high = np.uint32(words[other]), np.uint32(words[other] >> np.uint64(32))
                dx, dy, dz = x - low.view(np.float32), y - high.view(np.float32), _ZERO
            strength = weights[link] / (_ONE + dx * dx + dy * dy + dz * dz)
            pull_x += strength * dx
            pull_y += strength * dy
            pull_z += strength * dz
        pulls[row, 0], pulls[row, 1] = pull_x, pull_y
        if deep:
            pulls[row, 2] = pull_z


@kernel(fastmath=True)
def stretch(
    axes: Axes,
    points: Floats32,
    starts: Indices,
    others: Codes,
    first: int,
    end: int,
    out: Floats32,
) -> None:
    """One plus the squared length of each link of the rows from `first` to `end`."""
    offset = np.uint64(starts[first])
    for row in range(first, end):
        for link in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            other, total = np.uint32(others[link]), _ONE
            for axis in range(len(axes)):
                gap = points[row, axis] - points[other, axis]
                total += gap * gap
            out[link - offset] = total


@kernel(fastmath=True)
def descend(points: Array, gradient: Array, velocity: Array, gains: Array, rate: float) -> None:
    """A step with momentum, on flat arrays. A coordinate's gain grows while it keeps its course."""
    for entry in range(len(points)):
        on_course = gradient[entry] * velocity[entry] < 0
        gains[entry] = gains[entry] + 0.2 if on_course else max(gains[entry] * 0.8, 0.01)
        step = _MOMENTUM * velocity[entry] - rate * gains[entry] * gradient[entry]
        velocity[entry] = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
        points[entry] += velocity[entry]
