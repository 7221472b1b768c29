"""The pilot density g: base estimators, weighted by how well they predict held-out rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from aggkde.arrays import Array
from aggkde.bounds import Box
from aggkde.calibrated.margins import Margin
from aggkde.calibrated.mixtures import Mixture, grow_mixtures
from aggkde.calibrated.parts import (
    KernelPart,
    MixturePart,
    Part,
    TailPart,
    adaptive_kde,
    optimism,
    to_scores,
)
from aggkde.calibrated.rows import FOLDS, Rows
from aggkde.crossvalidation import CrossValidation
from aggkde.engine.compiled import THREADS
from aggkde.lazy import lazy
from aggkde.nodes import sobol
from aggkde.sample import Sample

SEARCH_ROWS = 1500  # for the KDE's bandwidth
LEAST_SHARE = 0.02
BLUR = 2
STACK_STEPS = 200


@dataclass(frozen=True, eq=False)
class Pilot:
    parts: dict[str, Part]
    shares: dict[str, float]
    box: Box
    widths: Array  # (d,) the cross-validated bandwidth
    outline: MixturePart  # a smoother estimate: the ball's second coordinate

    def density(self, points: Array) -> Array:
        """Inside the box. Cutting the mixtures off there leaves a mass near 1, not exactly 1."""
        return np.sum([s * self.parts[name].density(points) for name, s in self.shares.items()], 0)

    def held_out(self, points: Array, origins: Array) -> Array:
        parts, shares = self.parts, self.shares
        return np.sum([s * parts[name].held_out(points, origins) for name, s in shares.items()], 0)

    def place(self, picks: Array, uniforms: Array) -> Array:
        """Draws from rising `picks` and (n, d) `uniforms`; some may fall outside the box."""
        reached = np.cumsum([0, *self._masses()]) / self._masses().sum()
        cuts = np.searchsorted(picks, reached[1:-1])
        pieces = zip(np.split(picks, cuts), np.split(uniforms, cuts), strict=True)
        return np.concatenate(
            [
                self.parts[name].place((some - start) / share, offsets)
                for name, start, share, (some, offsets) in zip(
                    self.shares, reached, np.diff(reached), pieces, strict=False
                )
            ]
        )

    def nodes(self, count: int) -> tuple[Array, float]:
        """Evenly spread draws in the box, and the pilot's mass there."""
        points = self.place((np.arange(count) + 0.5) / count, sobol(count, len(self.widths), 0))
        inside = self.box.contains(points)
        return points[inside], self._masses().sum() * inside.mean()

    @lazy
    def resolution(self) -> Array:
        """(d,): the σ of the narrowest bump, be it a kernel, a component or a margin's spike."""
        ordered = np.sort(self.nodes(2**12)[0], axis=0)
        window = len(ordered) // 100
        found = [10 * (ordered[window:] - ordered[:-window]).min(axis=0)]
        for name, share in self.shares.items():
            part = self.parts[name]
            if isinstance(part, KernelPart):
                found.append(part.widths)
            elif isinstance(part, MixturePart):
                heavy = part.mixture.covariances[share * part.mixture.weights > 1e-3]
                found.extend(np.diagonal(np.linalg.inv(heavy), axis1=1, axis2=2) ** -0.5)
        return np.maximum(np.min(found, axis=0), 1e-12)

    def _masses(self) -> Array:
        """Of each part over all of space: a mixture's is raised for what the box cuts off."""
        parts = [self.parts[name] for name in self.shares]
        wholes = [p.mixture.weights.sum() if isinstance(p, MixturePart) else 1 for p in parts]
        return np.multiply(wholes, list(self.shares.values()))

    def blended(self, name: str, part: Part, share: float) -> "Pilot":
        shares = {other: (1 - share) * s for other, s in self.shares.items()}
        return replace(self, parts={**self.parts, name: part}, shares={**shares, name: share})

    def adjusted(self, adjust: float, rows: Rows) -> "Pilot":
        """Hand over to a narrower KDE of the rows, or to a blurred copy of the pilot itself."""
        if adjust < 1:
            sharper = KernelPart(
                rows.everything, adjust * self.widths, self.box, rows.everything.weights
            )
            return self.blended("sharper", sharper, min(1 - adjust**2, 0.99))
        if adjust > 1:
            widths = np.hypot(adjust * self.widths, (adjust - 1) * _reference_width(rows))
            smoother = KernelPart(Sample.of(self.nodes(2**13)[0]), widths, self.box)
            return self.blended("smoother", smoother, min(1 - adjust**-6, 0.9999))
        return self


def fit_pilot(rows: Rows, box: Box, rng: np.random.Generator) -> Pilot:
    points, tails, seed = rows.points, TailPart(box), int(rng.integers(2**31))
    faint = tails.density(points) / rows.size

    def mixtures(in_scores: bool) -> tuple[list[Margin], list[list[Mixture]], list[Array]]:
        margins = _margins(rows, box) if in_scores else []
        scores, jacobian = to_scores(margins, points)
        sides = to_scores(margins, np.array([box.low, box.high]))[0]
        floor = (rows.steps / 4) ** 2
        ladder, values = grow_mixtures(rows, scores, faint / jacobian, floor, sides, seed)
        if in_scores:
            d = len(margins)
            independent = Mixture(np.ones(1), np.zeros((1, d)), np.eye(d)[None]).cut_to(sides)
            ladder.insert(0, [independent] * FOLDS)
            values.insert(0, independent.density(scores))
        jacobian /= optimism(margins, points)
        return margins, ladder, [value * jacobian for value in values]

    with ThreadPoolExecutor(THREADS) as pool:
        pending = pool.map(mixtures, (True, False))
        widths = _kernel_widths(rows)
        kde = adaptive_kde(rows, widths, box)
        smoothed = sum(share * part.held_out(points, rows.chosen) for share, part in kde.values())
        families = dict(zip(("normal scores", "mixtures"), pending, strict=True))
    columns = [value for _, _, values in families.values() for value in values]
    weights = _stack(np.array([tails.density(points), smoothed, *columns]), rows.weights, rows.size)
    parts: dict[str, Part] = {"tails": tails}
    shares, start = {"tails": weights[0]}, 2
    for name, (share, parts[name]) in kde.items():
        shares[name] = weights[1] * share
    for name, (margins, ladder, _) in families.items():
        mine, start = weights[start : start + len(ladder)], start + len(ladder)
        if used := [rung for rung, weight in zip(ladder, mine, strict=True) if weight]:
            shares[name], within = mine.sum(), mine[mine > 0] / mine.sum()
            by_fold = [Mixture.pooled(fits, within) for fits in zip(*used, strict=True)]
            parts[name] = MixturePart.of(margins, by_fold, rows)
    _, ladder, values = families["mixtures"]
    best = ladder[np.argmax(np.log(np.array(values) + faint + 1e-300) @ rows.weights)]
    blur = np.diag((BLUR * widths) ** 2)
    outline = MixturePart.of([], [replace(m, covariances=m.covariances + blur) for m in best], rows)
    return Pilot(parts, {name: float(s) for name, s in shares.items() if s}, box, widths, outline)


def _margins(rows: Rows, box: Box) -> list[Margin]:
    sample, margins = rows.everything, []
    for column, low, high, step in zip(sample.points.T, box.low, box.high, rows.steps, strict=True):
        order = np.argsort(column)
        size = sample.effective_size
        margins.append(Margin.fit(column[order], sample.weights[order], size, (low, high), step))
    return margins


def _reference_width(rows: Rows) -> float:
    return float(rows.size ** (-1 / (len(rows.steps) + 4)))


def _kernel_widths(rows: Rows) -> Array:
    some = rows.tied.thinned(SEARCH_ROWS)
    widths = np.sqrt(np.diag(CrossValidation.of(some, "lscv").best_matrix("diagonal")))
    shrink = (some.effective_size / rows.tied.effective_size) ** (1 / (len(widths) + 4))
    return np.maximum(widths * shrink, 0.7 * rows.steps)


def _stack(held_out: Array, weights: Array, size: float) -> Array:
    """The shares of the (estimators, rows) densities that make the rows likeliest, by EM.

    The first is the tail part, which always keeps a share. Other small shares are dropped.
    """
    relative = (held_out + 1e-300) / (held_out.max(axis=0) + 1e-300)
    relative = np.maximum(relative, 1e-20).astype(np.float32)
    shares, weights = np.full(len(held_out), 1 / len(held_out), np.float32), weights.astype("f4")
    for step in range(STACK_STEPS):
        shares *= relative @ (weights / (shares @ relative))
        shares[0] = max(shares[0], 0.5 / size)
        if step >= 0.8 * STACK_STEPS:
            shares[1:] *= shares[1:] >= min(LEAST_SHARE, shares[1:].max())
        shares[shares < 1e-12] = 0
    return shares.astype(float) / shares.sum(dtype=float)
