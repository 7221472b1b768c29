"""From a standardised sample to the rows that are cross-fitted: untied, in folds, not too many."""

from dataclasses import dataclass

import numpy as np

from aggkde.arrays import Array
from aggkde.bounds import Box
from aggkde.sample import Sample
from aggkde.ties import find_rounding, on_point_mass

FOLDS = 5
MOST_ROWS = 12_000  # that mixtures are fitted to
MOST_REPEATS = 200_000


@dataclass(frozen=True, eq=False)
class Rows:
    everything: Sample  # rounded values are spread over their cells
    folds: Array  # of each row of `everything`
    chosen: Array  # the rows that stand for `everything`
    weights: Array  # of the chosen rows; they sum to 1
    size: float  # the number of independent rows that the chosen ones are worth
    steps: Array  # (d,) the rounding of each column
    origins: Array  # for each row of the given sample, a row of `everything`; -1 on a point mass

    @classmethod
    def of(cls, sample: Sample, box: Box, rng: np.random.Generator) -> "Rows":
        some = sample.thinned(MOST_ROWS)
        kept = ~_on_heavy_value(sample, some)
        spread_out = sample if kept.all() else sample.subset(kept)
        rounding = find_rounding(some)
        copies = _copies(spread_out, rounding.cell_volume)
        points = np.repeat(spread_out.points, copies, axis=0)
        if rounding.steps.any():
            points = box.fold(points + rounding.steps * rng.uniform(-0.5, 0.5, points.shape))
        everything = Sample(points, np.repeat(spread_out.weights / copies, copies))
        folds = _folds(everything, rng)
        origins = np.full(len(sample), -1)
        origins[kept] = np.cumsum(copies) - copies
        chosen, weights = _stand_ins(everything, folds, rng)
        size = everything.effective_size
        if sample.dimension > 2:
            size = min(size, 1 / np.square(weights).sum())
        return cls(everything, folds, chosen, weights, size, rounding.steps, origins)

    @property
    def points(self) -> Array:
        return self.everything.points[self.chosen]


def _on_heavy_value(sample: Sample, some: Sample) -> Array:
    """Which rows lie on a point mass. It has no width to learn, so they are smoothed apart."""
    marked = np.zeros(len(sample), bool)
    for axis, spikes in enumerate(on_point_mass(some).T):
        values, which = np.unique(some.points[spikes, axis], return_inverse=True)
        heavy = np.bincount(which, some.weights[spikes]) > max(0.005, 5 / len(some))
        marked |= np.isin(sample.points[:, axis], values[heavy])
    return marked & (len(sample) - marked.sum() >= 10 + sample.dimension)


def _copies(sample: Sample, cell_volume: float) -> Array:
    """Into how many rows to part each one.

    Repeats stay together, except where rounding is so coarse that it explains them: there, to
    hold out a whole row would be to cut a hole in the density.
    """
    if len(sample) * cell_volume < 0.5 * 3.5**sample.dimension:
        return np.ones(len(sample), int)
    counts = sample.counts
    total = len(sample) * 30 if counts is None else min(counts.sum(), MOST_REPEATS)
    return np.maximum(np.round(sample.weights * total), 1).astype(int)


def _folds(sample: Sample, rng: np.random.Generator) -> Array:
    """Deal the rows out by their place among the repeats, so one new tie moves no other row."""
    counts = sample.counts
    if counts is None or counts.sum() > 1.2 * len(sample):
        counts = np.ones(len(sample))
    places = (np.cumsum(counts) - counts).astype(int)
    if len(sample) > MOST_ROWS:
        return rng.integers(FOLDS, size=int(counts.sum()))[places]
    return rng.permutation(int(counts.sum()))[places] % FOLDS


def _stand_ins(sample: Sample, folds: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Cut each fold into compact cells of equal weight, and let one row stand for each cell."""
    if len(sample) <= MOST_ROWS:
        return np.arange(len(sample)), sample.weights
    cells, picks = MOST_ROWS // FOLDS, []
    for fold in range(FOLDS):
        rows = np.flatnonzero(folds == fold)
        rows = rows[np.argsort(sample.points[rows, 0])]
        if sample.dimension > 1:
            strips = np.array_split(rows, int(np.sqrt(cells)))
            rows = np.concatenate([s[np.argsort(sample.points[s, 1])] for s in strips])
        reached = np.cumsum(sample.weights[rows])
        marks = (np.arange(cells) + rng.random(cells)) / cells * reached[-1]
        picks.append(rows[np.searchsorted(reached, marks)])
    chosen, repeats = np.unique(np.concatenate(picks), return_counts=True)
    weights = repeats * np.bincount(folds, sample.weights)[folds[chosen]]
    return chosen, weights / weights.sum()
