"""The saddlepoint approximation to the tail of a sum of residuals, each times a label that is drawn from its pool."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.jit import inline, kernel

_MOST_STEPS = 40
_SETTLED = 0.01  # in standard deviations
_SMALL = 0.5  # where no exponent is larger, four cumulants give the generating function


@inline
def _cumulant_function(
    t: float, residuals: Array, lengths: Array, points: Array, chances: Array
) -> tuple[float, float, float]:
    """Its value at t, and its first two derivatives."""
    value = slope = curvature = 0.0
    first = 0
    for pool in range(len(lengths)):
        least, most = points[pool, 0], points[pool, points.shape[1] - 1]
        limit = _SMALL / (t * max(most, -least) + 1e-300)
        squares = cubes = fourths = 0.0
        for item in range(first, first + lengths[pool]):
            residual = np.float64(residuals[item])
            if abs(residual) < limit:
                squares += residual**2
                cubes += residual**3
                fourths += residual**4
                continue
            top = residual * (most if residual > 0 else least)  # taken out, so that no exponential overflows
            total = mean = square = 0.0
            for point in range(points.shape[1]):
                if chances[pool, point] > 1e-12:
                    term = residual * points[pool, point] - top
                    weight = chances[pool, point] * (np.exp(t * term) if term < 0 else 1.0)
                    total, mean, square = total + weight, mean + weight * term, square + weight * term**2
            value += t * top + np.log(total)
            slope += top + mean / total
            curvature += square / total - (mean / total) ** 2
        first += lengths[pool]

        second = third = fourth = 0.0
        for point in range(points.shape[1]):
            second += chances[pool, point] * points[pool, point] ** 2
            third += chances[pool, point] * points[pool, point] ** 3
            fourth += chances[pool, point] * points[pool, point] ** 4
        second, third, fourth = second * squares, third * cubes, (fourth - 3 * second**2) * fourths
        value += second * t**2 / 2 + third * t**3 / 6 + fourth * t**4 / 24
        slope += second * t + third * t**2 / 2 + fourth * t**3 / 6
        curvature += second + third * t + fourth * t**2 / 2
    return value, slope, max(curvature, 1e-300)


@kernel
def sharpen(residuals: Array, lengths: Array, points: Array, chances: Array, deviates: Out) -> None:
    """Replace each row's positive normal deviate with Barndorff-Nielsen's r*.

    A row's items lie in pools of these `lengths`, and each draws one of its pool's `points` by these `chances`.
    """
    for row in range(len(residuals)):
        t, low, high, statistic = 0.0, 0.0, np.inf, 0.0
        for step in range(_MOST_STEPS):
            value, slope, curvature = _cumulant_function(t, residuals[row], lengths, points, chances)
            if step == 0:
                statistic = deviates[row] * np.sqrt(curvature)
            elif abs(statistic - slope) < _SETTLED * np.sqrt(curvature) or step == _MOST_STEPS - 1:
                root = np.sqrt(max(2 * (t * statistic - value), 1e-6))
                deviates[row] = root + np.log(t * np.sqrt(curvature) / root) / root
                break
            if slope < statistic:
                low = t
            else:
                high = t
            # Newton's step, unless that leaves the range in which the solution is known to lie.
            following = t + (statistic - slope) / curvature
            if step > 0:
                following = min(following, 4 * t)
            t = following if low < following < high else (low + high) / 2
