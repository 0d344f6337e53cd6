"""From where a map of three or more dimensions is seen: which axes, and turned how far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clusterdeck.components import controls
from clusterdeck.components.controls import Control
from clusterdeck.components.scatter import Points
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.params import declared, param
from clusterdeck.pages.shared.row_map import points_of
from clusterdeck.pages.view import View

_MOST_OFFERED = 50
_LABELS = {"x": "Across", "y": "Up", "z": "Depth"}


@dataclass(frozen=True)
class _Turning:
    turn: int = param(0, legal=(0, 360), slider=(0, 360), label="Turn", help="About the upright.")
    tilt: int = param(0, legal=(0, 180), slider=(0, 180), label="Tilt", help="At 90, from above.")


class Angle:
    def __init__(self, view: View, dimensions: int) -> None:
        self._view, self._dimensions = view, dimensions
        self._numbers = [str(n + 1) for n in range(min(dimensions, _MOST_OFFERED))]
        self._settings = view.settings(declared(_Turning), None)
        chosen: list[str] = []
        for name in list(_LABELS)[:dimensions]:
            free = [number for number in self._numbers if number not in chosen]
            chosen.append(view.option(name, free) if dimensions > 2 else free[0])
        # The columns of the coordinates that lie across, up and in depth.
        self.axes = tuple(int(number) - 1 for number in chosen)
        self._degrees = [self._settings.context[name] for name in self._settings.params]

    @property
    def is_turned(self) -> bool:
        return self._dimensions > 2 and any(self._degrees)

    @property
    def basis(self) -> Matrix:
        """`coordinates @ basis` is what lies across and up."""
        whole = np.zeros((self._dimensions, len(self.axes)))
        whole[self.axes, range(len(self.axes))] = 1
        if not self.is_turned:
            return whole[:, :2]
        (cos, lean), (sin, rise) = (
            np.cos(np.radians(self._degrees)),
            np.sin(np.radians(self._degrees)),
        )
        return np.asarray(whole @ [[cos, sin * rise], [0, lean], [sin, -cos * rise]])

    def points(self, coordinates: Matrix, names: Sequence[str]) -> Points:
        if not self.is_turned:
            flat = self.axes[:2]
            return points_of(coordinates[:, flat], tuple(names[axis] for axis in flat))
        return points_of(coordinates @ self.basis, ("", ""))

    def controls(self, clears: tuple[str, ...]) -> list[Control]:
        if self._dimensions < 3:
            return []
        options = {number: f"Axis {number}" for number in self._numbers}
        choices = [
            controls.choice(name, label, options, str(axis + 1), "", clears, name == "z")
            for (name, label), axis in zip(_LABELS.items(), self.axes, strict=True)
        ]
        return [*choices, *self._settings.controls(clears)]

    def show_values(self) -> None:
        self._view.show_values(self._settings)
