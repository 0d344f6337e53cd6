"""Dense layers that narrow to a code and widen again, with the gradient of their squared error."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from clusterdeck.engine.arrays import Array, Floats32
from clusterdeck.engine.running.compiling import kernel

_BATCH = 128
# Divided by the root of a layer's inputs, so that wide and narrow layers learn alike.
_RATE = 0.1
_WARM_UP = 0.05
_MEAN_DECAY, _SQUARE_DECAY, _TINY = np.float32(0.9), np.float32(0.99), np.float32(1e-16)


class Network:
    """`widths` run from the input to the code, and the decoder mirrors them.

    Hidden layers bend by tanh. The code and the output are linear.
    """

    def __init__(self, widths: Sequence[int], weights: Array) -> None:
        self.widths, self.weights = widths, weights
        self._code = len(widths) - 1
        self._layers = _layers(widths, weights)

    @classmethod
    def random(cls, widths: Sequence[int], random: np.random.Generator) -> "Network":
        network = cls(widths, np.zeros(weight_count(widths), np.float32))
        for layer in network._layers:
            layer[:-1] = random.normal(0, math.sqrt(1 / sum(layer.shape)), layer[:-1].shape)
        return network

    def encode(self, rows: Array) -> Array:
        return self._signals(rows, self._code)[-1]

    def rebuild(self, rows: Array) -> Array:
        return self._signals(rows, len(self._layers))[-1]

    def loss(self, rows: Array, gradient: "Network") -> float:
        """The mean squared error per cell. Its gradient is left in the weights of `gradient`."""
        signals = self._signals(rows, len(self._layers))
        blame = signals.pop()
        blame -= rows
        loss = float(np.vdot(blame, blame)) / rows.size
        blame *= 2 / rows.size
        ones = np.ones(len(rows), rows.dtype)
        for depth in reversed(range(len(signals))):
            signal, slopes = signals[depth], gradient._layers[depth]
            np.dot(signal.T, blame, out=slopes[:-1])
            np.dot(ones, blame, out=slopes[-1])
            if depth:
                blame = np.dot(blame, self._layers[depth][:-1].T)
                if depth != self._code:
                    signal *= signal
                    blame *= np.subtract(1, signal, out=signal)
        return loss

    def train(self, batches: Iterator[Floats32], steps: int) -> Iterator[float]:
        """Adam, at a rate that rises and then falls to 0. Yields each loss."""
        gradient, rates = (Network(self.widths, np.empty_like(self.weights)) for _ in range(2))
        for layer in rates._layers:
            layer[:] = _RATE / math.sqrt(max(len(layer), _BATCH // 8))
        moments = np.zeros((2, len(self.weights)), np.float32)
        for step in range(1, steps + 1):
            yield self.loss(next(batches), gradient)
            share = step / (steps + 1)
            pace = min(share / _WARM_UP, 1, 2 * (1 - share))
            pace *= math.sqrt(1 - float(_SQUARE_DECAY) ** step) / (1 - float(_MEAN_DECAY) ** step)
            _adam(self.weights, gradient.weights, moments, rates.weights, np.float32(pace))

    def _signals(self, rows: Array, depth: int) -> list[Array]:
        signals = [rows]
        for number, layer in enumerate(self._layers[:depth], 1):
            signal = np.dot(signals[-1], layer[:-1])
            signal += layer[-1]
            signals.append(np.tanh(signal, out=signal) if number % self._code else signal)
        return signals


def shuffled_batches(rows: int, random: np.random.Generator) -> Iterator[Array]:
    """Without end, each round through all rows in a new order."""
    count = -(-rows // _BATCH)
    while True:
        order = random.permutation(rows)
        yield from (order[first::count] for first in range(count))


def weight_count(widths: Sequence[int]) -> int:
    return sum(map(math.prod, _shapes(widths)))


def _shapes(widths: Sequence[int]) -> list[tuple[int, int]]:
    """A layer has a line for each input, and then one of biases."""
    return [(inputs + 1, outputs) for inputs, outputs in pairwise([*widths, *widths[-2::-1]])]


def _layers(widths: Sequence[int], weights: Array) -> list[Array]:
    shapes = _shapes(widths)
    parts = np.split(weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


@kernel(fastmath=True)
def _adam(
    weights: Floats32, slopes: Floats32, moments: Floats32, rates: Floats32, pace: np.float32
) -> None:
    means, squares = moments[0], moments[1]
    for at in range(len(weights)):
        # Moments that decayed all the way would be subnormal numbers, which are slow.
        slope = slopes[at] + _TINY
        square = slope * slope + _TINY
        means[at] = slope + _MEAN_DECAY * (means[at] - slope)
        squares[at] = square + _SQUARE_DECAY * (squares[at] - square)
        weights[at] -= pace * rates[at] * means[at] / np.sqrt(squares[at])
