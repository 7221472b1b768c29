"""Density estimation by aggregating KDEs over neighbourhoods of their level sets."""

from aggkde.aggregated import AggregatedKDE
from aggkde.analysis import analyze
from aggkde.calibrated import CalibratedKDE
from aggkde.kde import KDE
from aggkde.tables import read_table

__all__ = ["KDE", "AggregatedKDE", "CalibratedKDE", "analyze", "read_table"]
