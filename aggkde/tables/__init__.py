"""Tables in and out: files as people save them, and CSV that a spreadsheet can open safely."""

from .export import whole_file, write_csv
from .layout import NO_HEADER
from .limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from .read import read_table, read_with_report
from .reading import ONE_COLUMN, SEPARATORS, Reading

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "NO_HEADER",
    "ONE_COLUMN",
    "SEPARATORS",
    "Reading",
    "read_table",
    "read_with_report",
    "whole_file",
    "write_csv",
]
