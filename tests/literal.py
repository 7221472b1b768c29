"""The definitions, written as slowly and plainly as possible."""

from math import gamma, pi

import numpy as np
from scipy.integrate import quad

PROFILES = {
    "gaussian": lambda r: np.exp(-(r**2) / 2),
    "epanechnikov": lambda r: (r < 1) * (1 - r**2),
    "tophat": lambda r: (r < 1) * 1.0,
    "triangular": lambda r: (r < 1) * (1 - r),
    "biweight": lambda r: (r < 1) * (1 - r**2) ** 2,
    "triweight": lambda r: (r < 1) * (1 - r**2) ** 3,
}


def sphere_area(d):
    return 2 * pi ** (d / 2) / gamma(d / 2)


def kde(X, Y, H, kernel="gaussian", weights=None):
    d, profile = X.shape[1], PROFILES[kernel]
    end = 12 if kernel == "gaussian" else 1
    total = sphere_area(d) * quad(lambda r: profile(r) * r ** (d - 1), 0, end)[0]
    weights = np.ones(len(X)) if weights is None else weights
    values = np.zeros(len(Y))
    for x, weight in zip(X, weights / weights.sum(), strict=True):
        radius = np.sqrt(((Y - x) @ np.linalg.inv(H) * (Y - x)).sum(axis=1))
        values += weight * profile(radius)
    return values / total / np.sqrt(np.linalg.det(H))


def criterion(X, H, rule):
    n = len(X)
    left_out = (n * kde(X, X, H) - kde(X[:1], X[:1], H)) / (n - 1)
    if rule == "likelihood":
        return -np.log(left_out).mean()
    return kde(X, X, 2 * H).mean() - 2 * left_out.mean()


def in_ball(levels, centre, epsilon, votes):
    return (abs(levels - centre) < epsilon).sum(axis=1) >= votes


class Exact:
    """A known density in the place of a fitted estimator."""

    def __init__(self, truth):
        self.truth = truth

    def fit(self, X):
        return self

    def score_samples(self, Y):
        with np.errstate(divide="ignore"):
            return np.log(self.truth.pdf(Y))
