"""From a component's sums to its mean, covariance and level probabilities, and its log density.

Numbers are correlated within a block, which is all of them or a single one. So a covariance is
kept as `covariances[component, number, place in the block]`, of which the lower half is filled.
"""

import math

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Matrix, Vector
from clusterdeck.engine.running.compiling import kernel

# Below this share of a squared mean, a variance is rounding error.
_ROUNDING = 1e-13
_LEAST_MASS = 1e-12
_LEAST_PROBABILITY = 1e-10


@kernel()
def moments(sums: Matrix, grains: Vector, spikes: Array, means: Matrix, covariances: Array) -> None:
    """`covariances` has one more entry than there are components: the pooled one.

    `spikes[number]` lists (value, variance): no component is tighter around that value.
    """
    (k, width), block = means.shape, covariances.shape[2]
    total = 0.0
    for c in range(k):
        total += max(sums[c, 0], _LEAST_MASS)
    for c in range(k):
        mass, term = max(sums[c, 0], _LEAST_MASS), 1 + width
        for i in range(width):
            means[c, i] = sums[c, 1 + i] / mass
            first = i - i % block
            for j in range(first, i + 1):
                square = sums[c, term] / mass
                value = square - means[c, i] * means[c, j]
                if abs(value) < _ROUNDING * abs(square):
                    value = 0.0
                for spike in range(spikes.shape[1] if i == j else 0):
                    gap = means[c, i] - spikes[i, spike, 0]
                    value = max(value, grains[i], spikes[i, spike, 1] - gap * gap)
                covariances[c, i, j - first] = value
                covariances[k, i, j - first] += value * mass / total
                term += 1


@kernel()
def regularise(
    sums: Matrix, floors: Vector, means: Matrix, covariances: Array, roots: Array
) -> bool:
    """Write the Cholesky factors, floored, and say whether rows could have these covariances.

    A few rows always lie near some line. So a component of few rows may not be much tighter than
    the others are, or it would win by that accident.
    """
    (k, width), block = means.shape, covariances.shape[2]
    least, usual, thin = np.empty(width), np.zeros(width), np.zeros(k + 1)
    votes, possible = 0.0, True
    for c in range(k + 1):
        vote = 1.0
        if c < k:
            mass = max(sums[c, 0], _LEAST_MASS)
            thin[c] = min(1.0, (block + 1) / mass) ** 3
            vote = mass * (1 - thin[c])
        possible &= _factor(covariances, c, floors, roots)
        votes += vote
        for i in range(width):
            usual[i] += vote * math.log(roots[c, i, i % block])
    for i in range(width):
        usual[i] = math.exp(2 * usual[i] / votes)
    for c in range(k):
        is_too_tight = False
        for i in range(width):
            least[i] = max(floors[i], thin[c] * usual[i], _ROUNDING * means[c, i] * means[c, i])
            is_too_tight |= math.sqrt(least[i]) > roots[c, i, i % block]
        if is_too_tight:
            _factor(covariances, c, least, roots)
    return possible


@kernel(fastmath=True)
def _factor(covariances: Array, c: int, least: Vector, roots: Array) -> bool:
    """Given the numbers before it, number `i` gets a variance of at least `least[i]`."""
    width, block = covariances.shape[1:]
    possible, root = True, 1.0
    # A column at a time, whose entries need not wait for each other.
    for i in range(width):
        j = i % block
        for row in range(i, i - j + block):
            left = covariances[c, row, j]
            for t in range(j):
                left -= roots[c, row, t] * roots[c, i, t]
            if row == i:
                roots[c, i, j] = root = math.sqrt(max(left, least[i]))
                possible &= left > -least[i]
            else:
                roots[c, row, j] = left / root
    return possible


@kernel(fastmath=True)
def normal_terms(means: Matrix, roots: Array, coefficients: Matrix) -> None:
    """Add each component's Gaussian log density to the coefficients of its terms."""
    (k, width), block = means.shape, roots.shape[2]
    # Row `j` is column `j` of the factor's inverse, and `white` the mean in its coordinates.
    inverse, white = np.zeros((block, block)), np.empty(block)
    # Unsigned indices spare the inner loops their test for negative ones, and halve the time.
    for c in range(k):
        term = 1 + width
        for first in range(0, width, block):
            for i in range(block):
                root, white[i] = roots[c, first + i, i], 0.0
                for j in range(i + 1):
                    left = 1.0 if i == j else 0.0
                    for t in range(np.uint64(j), np.uint64(i)):
                        left -= roots[c, first + i, t] * inverse[j, t]
                    inverse[j, i] = left / root
                    white[i] += inverse[j, i] * means[c, first + j]
                coefficients[c, 0] -= math.log(root * math.sqrt(2 * math.pi)) + white[i] ** 2 / 2
            for i in range(block):
                for t in range(i, block):
                    coefficients[c, 1 + first + i] += inverse[i, t] * white[t]
                for j in range(i + 1):
                    precision = 0.0
                    for t in range(np.uint64(i), np.uint64(block)):
                        precision += inverse[i, t] * inverse[j, t]
                    coefficients[c, term] = -precision / 2 if i == j else -precision
                    term += 1


@kernel()
def counted_terms(sums: Matrix, starts: Indices, coefficients: Matrix) -> None:
    """Write the logarithms of the components' weights, and of their level probabilities."""
    total = 0.0
    for c in range(len(sums)):
        total += max(sums[c, 0], _LEAST_MASS)
    for c in range(len(sums)):
        coefficients[c, 0] = math.log(max(sums[c, 0], _LEAST_MASS) / total)
        least = _LEAST_PROBABILITY * max(sums[c, 0], _LEAST_MASS)
        for variable in range(len(starts) - 1):
            mass = 0.0
            for term in range(starts[variable], starts[variable + 1]):
                mass += max(sums[c, term], least)
            for term in range(starts[variable], starts[variable + 1]):
                coefficients[c, term] = math.log(max(sums[c, term], least) / mass)
