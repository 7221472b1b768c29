"""The simulation study: `summarise(run_study(settings, replicates))`."""

from aggkde.study.runner import run_study
from aggkde.study.settings import PUBLISHED, Setting
from aggkde.study.table import as_csv, fit_rates, headline, precomputed, summarise

__all__ = [
    "PUBLISHED",
    "Setting",
    "as_csv",
    "fit_rates",
    "headline",
    "precomputed",
    "run_study",
    "summarise",
]
