"""The kinds of density that the pilot is a weighted sum of. All work in standard units.

Each has a `density`, can `place` draws from uniform numbers, and gives its `held_out` density at
rows of `Rows.everything`: what it would be there without that row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from aggkde.arrays import Array
from aggkde.bounds import Box
from aggkde.calibrated.margins import Margin
from aggkde.calibrated.mixtures import Mixture
from aggkde.calibrated.rows import FOLDS, MOST_ROWS, Rows
from aggkde.sample import Sample
from aggkde.smoother import Smoother

LONELY = 2.0  # a row is lonely if the others add less than this many times its own bump
MOST_LONELY = 400  # kernels for the lonely rows of a large sample
NEIGHBOURS = 4
REACH = 0.35
ROUND = 0.05


def to_scores(margins: Sequence[Margin], points: Array) -> tuple[Array, Array]:
    """Normal scores and the Jacobian of the map to them; without margins, the points themselves."""
    scores, jacobian = points.copy(), np.ones(len(points))
    for axis, margin in enumerate(margins):
        scores[:, axis], slopes = margin.forward(points[:, axis])
        jacobian *= slopes
    return scores, jacobian


def optimism(margins: Sequence[Margin], points: Array) -> Array:
    """The factor by which the margins are higher at a row for having been fitted to it."""
    logs = [np.interp(x, m.knots, m.optimism) for m, x in zip(margins, points.T, strict=False)]
    return np.exp(np.sum(logs, axis=0))


@dataclass(frozen=True, eq=False)
class MixturePart:
    """The mean of one mixture a fold, in the normal scores of `margins` if there are any."""

    margins: Sequence[Margin]
    by_fold: Sequence[Mixture]
    folds: Array
    mixture: Mixture

    @classmethod
    def of(cls, margins: Sequence[Margin], by_fold: Sequence[Mixture], rows: Rows) -> "MixturePart":
        mean = Mixture.pooled(by_fold, [1 / len(by_fold)] * len(by_fold))
        return cls(margins, by_fold, rows.folds, mean)

    def density(self, points: Array) -> Array:
        scores, jacobian = to_scores(self.margins, points)
        return self.mixture.density(scores) * jacobian

    def held_out(self, points: Array, origins: Array) -> Array:
        (scores, values), folds = to_scores(self.margins, points), self.folds[origins]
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

    def __init__(
        self, sample: Sample, widths: Array, box: Box, own_weights: Array | None = None
    ) -> None:
        self.sample, self.widths, self.box, self.own_weights = sample, widths, box, own_weights
        self.smoother = Smoother(sample, np.diag(widths**2))

    def density(self, points: Array) -> Array:
        if not self.box.has_sides:
            return self.unfolded(points)
        return self.box.folded_density(self.unfolded, points, 4.5 * self.widths, True)

    def held_out(self, points: Array, origins: Array) -> Array:
        own_weights = 0 if self.own_weights is None else self.own_weights[origins]
        own = own_weights * self.smoother.peaks[0]
        for column, low, high, width in zip(
            points.T, self.box.low, self.box.high, self.widths, strict=True
        ):
            own = own * (1 + np.exp(-2 * ((column - [[low], [high]]) / width) ** 2).sum(axis=0))
        others = self.density(points) - own
        # What is left of a lone row's own bump is rounding error.
        return np.where(others > 0.01 * own, others, 0) / np.maximum(1 - own_weights, 0.5)

    def place(self, picks: Array, uniforms: Array) -> Array:
        rows = np.searchsorted(np.cumsum(self.sample.weights)[:-1], picks)
        return self.box.fold(self.sample.points[rows] + self.widths * ndtri(uniforms))

    def unfolded(self, points: Array) -> Array:
        smoother = self.smoother
        return (smoother.binned_density if len(self.widths) <= 2 else smoother.density)(points)[
            :, 0
        ]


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

    def held_out(self, points: Array, origins: Array) -> Array:
        return self.density(points)

    def place(self, picks: Array, uniforms: Array) -> Array:
        return np.tan(self.start + self.span * uniforms)


Part = MixturePart | KernelPart | TailPart


def adaptive_kde(rows: Rows, widths: Array, box: Box) -> dict[str, tuple[float, Part]]:
    """A KDE as two parts with their shares: lonely rows get kernels that reach their neighbours."""
    sample, d = rows.everything, len(widths)
    weights = sample.weights
    if d > 2 and len(sample) > MOST_ROWS:
        weights = np.bincount(rows.chosen, rows.weights, len(sample))
    used = np.flatnonzero(weights)
    whole = sample if len(used) == len(sample) else Sample.of(sample.points, weights)
    plain = KernelPart(whole, widths, box, weights)
    own = whole.weights * plain.smoother.peaks[0]
    lonely = used[plain.unfolded(whole.points) < (1 + LONELY) * own]
    some = lonely[:: 1 + len(lonely) // MOST_LONELY] if len(whole) > 2 * MOST_ROWS else lonely
    if np.count_nonzero(np.bincount(rows.folds[some])) < 3:
        return {"kde": (1.0, plain)}

    def kernels(without_fold: int) -> Mixture:
        """Each has the shape of its row's offsets to the nearest others, so it lies along an arc."""
        kept = rows.folds != without_fold
        centres, others = (r[kept[r]] for r in (some, np.union1d(some, rows.chosen)))
        means, around = sample.points[centres], sample.points[others]
        count = min(NEIGHBOURS + d, len(around) - 1)
        nearest = KDTree(around / widths).query(means / widths, range(2, count + 2))[1]
        offsets = around[nearest] - means[:, None]
        scatter = REACH * offsets.transpose(0, 2, 1) @ offsets / count
        variances = np.diagonal(scatter, axis1=1, axis2=2) / widths**2
        round_part = np.maximum(ROUND * variances.mean(axis=1), 1)[:, None, None]
        found = Mixture(weights[centres], means, scatter + round_part * np.diag(widths**2))
        return found.cut_to(np.array([box.low, box.high]))

    share = weights[lonely].sum()
    lone = MixturePart([], [kernels(fold) for fold in range(FOLDS)], rows.folds, kernels(-1))
    parts: dict[str, tuple[float, Part]] = {"lonely rows": (share, lone)}
    if len(lonely) < len(used):
        crowded = weights.copy()
        crowded[lonely] = 0
        crowded /= crowded.sum()
        parts["kde"] = (
            1 - share,
            KernelPart(Sample.of(sample.points, crowded), widths, box, crowded),
        )
    return parts
