"""From an ordinary table to a density, and answers to the questions asked of it."""

from aggkde.analysis.columns import group_columns, numeric_columns, suggest_columns, suggest_label
from aggkde.analysis.examples import EXAMPLES, example
from aggkde.analysis.prepare import analyze
from aggkde.analysis.result import Analysis

__all__ = [
    "EXAMPLES",
    "Analysis",
    "analyze",
    "example",
    "group_columns",
    "numeric_columns",
    "suggest_columns",
    "suggest_label",
]
