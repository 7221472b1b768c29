"""Gaussian sums over pairs of sample points, with the moments that give their gradient."""

import numpy as np

from aggkde.arrays import Array
from aggkde.engine.compiled import aligned, compiled, exp2, in_chunks
from aggkde.engine.tree import LEAF, Tree, box_distance, build_tree

CUTOFF = 64.0  # in r²


def pair_sums(
    points: Array, weights: Array, wide_gain: float, narrow_gain: Array, cross_moments: bool
) -> tuple[Array, Array, Array]:
    """For each point i, over j ≠ i, with z = x_j - x_i and e = exp(-|z|²/4):

    Σ w_j·e, Σ w_j·e², and Σ w_j·(wide_gain·e + narrow_gain_i·e²)·z zᵀ as (n, d, d). The last is
    only filled on its diagonal unless `cross_moments`.
    """
    n, d = points.shape
    tree = build_tree(points, weights.astype(np.float32))
    ordered, gains = points[tree.order], narrow_gain[tree.order]
    sums, moments = np.zeros((n, 2)), np.zeros((n, d, d))

    def work(rows: slice) -> None:
        start, stop, _ = rows.indices(n)
        _accumulate(tree, ordered, start, stop, wide_gain, gains, cross_moments, sums, moments)

    in_chunks(work, n, n)
    return sums[:, 0], sums[:, 1], moments


@compiled
def _accumulate(
    tree: Tree,
    points: Array,
    start: int,
    stop: int,
    wide_gain: float,
    narrow_gain: Array,
    cross_moments: bool,
    sums: Array,
    moments: Array,
) -> None:
    blocks, weights, low, high = tree.blocks, tree.weights, tree.low, tree.high
    first_leaf, leaves, order = tree.first_leaf, tree.leaves, tree.order
    d = points.shape[1]
    scratch = aligned(np.empty((d + 3) * LEAF, np.float32), (d + 2) * LEAF).reshape(d + 2, LEAF)
    squared, pull, offsets = scratch[0], scratch[1], scratch[2:]
    rate, zero = np.float32(-0.25 * np.log2(np.e)), np.float32(0)
    for row in range(start, stop):
        target, branch = order[row], 0
        gain, own_gain = np.float32(wide_gain), np.float32(narrow_gain[row])
        while branch < len(leaves):
            if box_distance(low, high, branch, points, row) > CUTOFF:
                branch += 2 * leaves[branch] - 1
                continue
            leaf, is_leaf = first_leaf[branch], leaves[branch] == 1
            branch += 1
            if not is_leaf:
                continue
            squared[:] = 0
            for axis in range(d):
                value = points[row, axis]
                for i in range(LEAF):
                    offset = np.float32(blocks[leaf, axis, i] - value)
                    offsets[axis, i] = offset
                    squared[i] += offset * offset
            if leaf == row // LEAF:
                squared[row % LEAF] = np.inf
            wide = narrow = zero
            for i in range(LEAF):
                near = squared[i] < np.float32(CUTOFF)
                e = exp2(squared[i] * rate if near else zero)
                weighted = weights[leaf, i] * e if near else zero
                wide += weighted
                narrow += weighted * e
                pull[i] = weighted * (gain + own_gain * e)
            sums[target, 0] += wide
            sums[target, 1] += narrow
            for a in range(d):
                for b in range(0 if cross_moments else a, a + 1):
                    moment = zero
                    for i in range(LEAF):
                        moment += pull[i] * offsets[a, i] * offsets[b, i]
                    moments[target, a, b] += moment
                    moments[target, b, a] = moments[target, a, b]
