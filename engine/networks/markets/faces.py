"""Which nodes of a planar graph can never be linked, found without a planarity test for each pair.

A core is grown from one link, by paths that fit into only one of its faces, so every drawing of
the graph draws the core alike. Two nodes that can lie at no common face of it cannot be linked,
now or after more links. The graph is stored as in planarity.py.
"""

import numpy as np

from clusterdeck.engine.arrays import Codes, Mask
from clusterdeck.engine.running.compiling import kernel


@kernel()
def find_faces(first: Codes, after: Codes, ends: Codes, seed: int, room: Mask) -> int:
    """Set `room[node, face]` wherever a node can lie, and give the number of faces."""
    size = len(first)
    # The nodes around each face, and how many.
    rings, lengths = np.empty((2 * size, size), np.int32), np.empty(2 * size, np.int32)
    # A node outside the core holds the last sweep that reached it.
    sweeps, laid = np.zeros(size, np.int32), np.zeros(len(ends), np.int32)
    queue, came_by = np.empty(size, np.int32), np.empty(size, np.int32)
    path, common = np.empty(size, np.int32), np.empty(2 * size, np.bool_)
    in_core, faces, sweep, before = len(ends), 1, 0, 0
    rings[0, 0], rings[0, 1], lengths[0], laid[seed >> 1] = ends[seed], ends[seed ^ 1], 2, 1
    sweeps[ends[seed]] = sweeps[ends[seed ^ 1]] = in_core
    _mark(room, ends[seed], room.shape[1], False)
    _mark(room, ends[seed ^ 1], room.shape[1], False)
    room[ends[seed], 0] = room[ends[seed ^ 1], 0] = True
    while faces > before:
        before, sweep = faces, sweep + 1
        for entry in range(len(ends)):
            start, node = ends[entry ^ 1], ends[entry]
            if laid[entry >> 1] or sweeps[start] != in_core or sweeps[node] == sweep:
                continue
            # The piece that hangs on this arc lies in a face that has all its ties to the core.
            for face in range(faces):
                common[face] = room[start, face]
            count, done, way_out = 0, 0, -1
            if sweeps[node] == in_core:
                way_out = entry
                _narrow(common, room, node, faces)
            else:
                queue[0], came_by[node], sweeps[node], count = node, entry, sweep, 1
            while done < count:
                arc, done = first[queue[done]], done + 1
                while arc >= 0:
                    node = ends[arc]
                    if sweeps[node] < sweep:
                        queue[count], came_by[node], sweeps[node] = node, arc, sweep
                        count += 1
                    elif sweeps[node] == in_core and node != start:
                        way_out = arc
                        _narrow(common, room, node, faces)
                    arc = after[arc]
            fitting, only = 0, 0
            for face in range(faces):
                fitting, only = fitting + common[face], only + face * common[face]
            # The two faces of a cycle are mirror images, so either will do.
            if way_out < 0 or (fitting > 1 and faces > 2):
                for at in range(count):
                    for face in range(faces):
                        room[queue[at], face] = common[face]
                continue
            arc, path[0], steps = way_out, ends[way_out], 1
            while True:
                node = ends[arc ^ 1]
                laid[arc >> 1], path[steps], steps = 1, node, steps + 1
                if node == start:
                    break
                arc, sweeps[node] = came_by[node], in_core
                _mark(room, node, room.shape[1], False)
            _split(rings, lengths, room, only, faces, path, steps)
            faces += 1
    for node in range(size):
        if sweeps[node] == 0:
            _mark(room, node, faces, True)
    return faces


@kernel(inline=True)
def _mark(room: Mask, node: int, faces: int, value: bool) -> None:
    for face in range(faces):
        room[node, face] = value


@kernel(inline=True)
def _narrow(common: Mask, room: Mask, node: int, faces: int) -> None:
    for face in range(faces):
        common[face] &= room[node, face]


@kernel()
def _split(
    rings: Codes, lengths: Codes, room: Mask, face: int, new: int, path: Codes, steps: int
) -> None:
    """Cut a face in two along a path between two of its nodes."""
    length, spare, at = lengths[face], len(rings) - 1, 0
    for place in range(length):
        node = rings[spare, place] = rings[face, place]
        room[node, face] = False
        at = place if node == path[0] else at
    for half in range(2):
        made, count = new if half else face, 0
        while rings[spare, at] != path[0 if half else steps - 1]:
            rings[made, count], count, at = rings[spare, at], count + 1, (at + 1) % length
        for step in range(steps - 1):
            rings[made, count + step] = path[step if half else steps - 1 - step]
        lengths[made] = count + steps - 1
        for place in range(lengths[made]):
            room[rings[made, place], made] = True
