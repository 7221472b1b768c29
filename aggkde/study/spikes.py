"""Nodes for the L1 error where the truth has a spike so sharp that its L2 error is infinite."""

import numpy as np
from scipy.special import ndtri

from aggkde.arrays import Array
from aggkde.distributions import Distribution
from aggkde.metrics import Yardstick
from aggkde.nodes import Nodes, sobol
from aggkde.sample import Sample
from aggkde.smoother import Smoother


class SpikeYardstick(Yardstick):
    """Half of the nodes are drawn from the truth, and half from bumps on the sample `X`.

    The spike makes the bandwidth tiny, so a KDE's tail is a scatter of narrow bumps, which nodes
    that are the same for every sample would miss.
    """

    def __init__(self, truth: Distribution, X: Array, bump: Array, count: int = 2**15) -> None:
        bumps, uniforms = Smoother(Sample.of(X), bump), sobol(count, truth.d + 1, 3)
        near = bumps.sample.spread_over(count) + ndtri(uniforms[:, 1:]) @ bumps.root.T
        points = np.vstack([truth.from_uniforms(uniforms), near[truth.support.contains(near)]])
        self.truth, self.points = truth, points[np.isfinite(truth.pdf(points))]
        self.true_values = truth.pdf(self.points)
        proposal = self.true_values + bumps.density(self.points)[:, 0]
        self.nodes = Nodes(self.points, 1 / (count * proposal), 0.0)
