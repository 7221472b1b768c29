"""From an ordinary table to a density, and answers to the questions asked of it."""

from aggkde.analysis.columns import group_columns, numeric_columns, suggest_columns, suggest_label

__all__ = ["group_columns", "numeric_columns", "suggest_columns", "suggest_label"]
