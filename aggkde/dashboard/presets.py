"""Settings worth one click: the pictures that teach, and the paper's own."""

from typing import Any

from aggkde.dashboard.settings import WIDE_FACTORS, Settings


def _preset(**changes: Any) -> Settings:
    return Settings().changed(**changes)


def _published(d: int, kernel: str, **density: Any) -> Settings:
    return _preset(d=d, n=2000 * d, kernels=(kernel,), matrix="isotropic", **density)


PICTURES = {
    "Three rings": Settings(),
    "η heals rings": _preset(factors=WIDE_FACTORS, eta=0.2, show=("votes",)),
    "It wins": _preset(source="beta", alpha=1.2, beta=1.2, matrix="isotropic"),
    "It loses": _preset(source="wide-and-narrow", matrix="isotropic"),
}

PUBLISHED = {
    **{
        f"Beta({a}, {a}), d = {d}, {kernel}": _published(d, kernel, source="beta", alpha=a, beta=a)
        for kernel in ("gaussian", "epanechnikov")
        for a in (1.5, 2.5)
        for d in (2, 4)
    },
    **{
        f"Weibull(1, {k:g}), d = {d}, {kernel}": _published(d, kernel, source="weibull", shape=k)
        for k in (1.0, 0.5)
        for d, kernel in ((2, "epanechnikov"), (4, "gaussian"))
    },
    **{
        f"Normal σ = {sigmas}, epanechnikov": _published(
            len(sigmas), "epanechnikov", source="normal", sigmas=(*sigmas, 1, 1)[:4]
        )
        for sigmas in ((1, 0.4), (1, 0.1), (0.1, 0.1, 1, 1))
    },
}
