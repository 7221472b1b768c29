"""The kinds of density that the pilot is a weighted sum of. All work in standard units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from aggkde.arrays import Array
from aggkde.bounds import Box
from aggkde.calibrated.margins import Margin
from aggkde.calibrated.mixtures import Mixture
from aggkde.sample import Sample
from aggkde.smoother import Smoother


def to_scores(margins: Sequence[Margin], points: Array) -> tuple[Array, Array]:
    """Normal scores and the Jacobian of the map to them; without margins, the points themselves."""
    scores, logs = points.copy(), np.zeros(len(points))
    for axis, margin in enumerate(margins):
        scores[:, axis], log_slopes = margin.forward(points[:, axis])
        logs += log_slopes
    return scores, np.exp(logs)


def optimism(margins: Sequence[Margin], points: Array) -> Array:
    """The factor by which the margins are higher at a row for having been fitted to it."""
    logs = [np.interp(x, m.knots, m.optimism) for m, x in zip(margins, points.T, strict=False)]
    return np.exp(np.sum(logs, axis=0))


@dataclass(frozen=True, eq=False)
class MixturePart:
    """The mean of one mixture a fold, in the normal scores of `margins` if there are any."""

    margins: Sequence[Margin]
    by_fold: Sequence[Mixture]

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture.pooled(self.by_fold, [1 / len(self.by_fold)] * len(self.by_fold))

    def density(self, points: Array) -> Array:
        scores, jacobian = to_scores(self.margins, points)
        return self.mixture.density(scores) * jacobian

    def held_out(self, points: Array, folds: Array, own_weights: Array) -> Array:
        scores, values = to_scores(self.margins, points)
        for fold, mixture in enumerate(self.by_fold):
            values[folds == fold] *= mixture.density(scores[folds == fold])
        return values / optimism(self.margins, points)

    def place(self, picks: Array, uniforms: Array) -> Array:
        points = self.mixture.place(picks, ndtri(uniforms))
        for axis, margin in enumerate(self.margins):
            points[:, axis] = margin.backward(points[:, axis])
        return points


class KernelPart:
    """A Gaussian KDE with a diagonal bandwidth, reflected at the bounds."""

    def __init__(self, sample: Sample, widths: Array, box: Box) -> None:
        self.sample, self.widths, self.box = sample, widths, box
        self.smoother = Smoother(sample, np.diag(widths**2))

    def density(self, points: Array) -> Array:
        if not self.box.has_sides:
            return self._unfolded(points)
        return self.box.folded_density(self._unfolded, points, 4.5 * self.widths, True)

    def held_out(self, points: Array, folds: Array, own_weights: Array) -> Array:
        own = own_weights * self.smoother.peaks[0]
        for column, low, high, width in zip(
            points.T, self.box.low, self.box.high, self.widths, strict=True
        ):
            own = own * (1 + np.exp(-2 * ((column - [[low], [high]]) / width) ** 2).sum(axis=0))
        others = self.density(points) - own
        # What is left of a lone row's own bump is rounding error.
        return np.where(others > 0.01 * own, others, 0) / (1 - own_weights)

    def place(self, picks: Array, uniforms: Array) -> Array:
        rows = np.searchsorted(np.cumsum(self.sample.weights)[:-1], picks)
        return self.box.fold(self.sample.points[rows] + self.widths * ndtri(uniforms))

    def _unfolded(self, points: Array) -> Array:
        return self.smoother.density(points)[:, 0]


class TailPart:
    """Independent Cauchy columns, cut to the bounds: positive however far out one looks."""

    def __init__(self, box: Box) -> None:
        self.start = np.arctan(box.low)
        self.span = np.arctan(box.high) - self.start

    def density(self, points: Array) -> Array:
        values = np.full(len(points), 1 / self.span.prod())
        for column in points.T:
            values /= 1 + column**2
        return values

    def log_density(self, points: Array) -> Array:
        return -(2 * np.log(np.hypot(1, points)) + np.log(self.span)).sum(axis=1)

    def held_out(self, points: Array, folds: Array, own_weights: Array) -> Array:
        return self.density(points)

    def place(self, picks: Array, uniforms: Array) -> Array:
        return np.tan(self.start + self.span * uniforms)


Part = MixturePart | KernelPart | TailPart
