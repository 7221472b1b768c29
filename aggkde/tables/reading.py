"""The record of how a file was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

ONE_COLUMN = "none"
ALIGNED = "  "
SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "vertical bars",
    " ": "spaces",
    ALIGNED: "two or more spaces",
    ONE_COLUMN: "nothing (one column)",
}
_MARKS = {".": "point", ",": "comma", " ": "space", "'": "apostrophe"}


@dataclass(frozen=True)
class Reading:
    """How a file was read. Lines and sheet rows count from 1."""

    format: str  # "text", "xlsx" or "Parquet"
    encoding: str | None = None
    separator: str | None = None  # a key of SEPARATORS, or the character that was asked for
    decimal: str = "."  # ".," where the file uses both
    thousands: str = ""  # every mark that was met
    header_row: int | None = None
    skipped: tuple[str, ...] = ()  # titles, units, comments, footers and totals
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)  # new name: name in the file
    units: Mapping[str, str] = field(default_factory=dict)  # column: sign taken off its numbers
    strays: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # column: word: count
    as_typed: Mapping[str, pd.Series] = field(default_factory=dict, compare=False, repr=False)

    def restored(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For export: the table with the words and unit signs that reading took out put back."""
        frame = frame.copy(deep=False)
        for name, cells in self.as_typed.items():
            text = frame[name].astype("string")
            if frame[name].dtype.kind == "f":
                text = text.str.removesuffix(".0")
            frame[name] = cells.astype("string").reindex(frame.index).fillna(text)
        return frame

    def sentences(self) -> list[str]:
        """Plain text for a preview. It quotes the file, so escape it before rendering."""
        said = [f"Read as {self.format}" + (f" in {self.encoding}." if self.encoding else ".")]
        if self.separator:
            name = SEPARATORS.get(self.separator, repr(self.separator))
            said.append(f"Columns are separated by {name}.")
        if len(self.sheets) > 1:
            said.append(f"The sheet is {self.sheet!r}, one of {len(self.sheets)}.")
        if self.header_row:
            said.append(f"The column names are in row {self.header_row}.")
        elif self.format != "Parquet":
            said.append("There is no header, so the columns are numbered.")
        if self.format == "text" or self.decimal != ".":
            said.append(f"The decimal mark is {_marks(self.decimal)}.")
        if self.thousands:
            said.append(f"Thousands are marked by {_marks(self.thousands)}.")
        if self.skipped:
            said.append(f"Skipped, as not data: {_some([repr(s[:60]) for s in self.skipped])}.")
        if self.renamed:
            changes = [f"{old or 'no name'!r} to {new!r}" for new, old in self.renamed.items()]
            said.append(f"Renamed {_some(changes)}.")
        said += [f"The numbers in {name!r} are in {unit}." for name, unit in self.units.items()]
        for name, words in self.strays.items():
            count = sum(words.values())
            cells = "1 cell is not a number and counts"
            if count > 1:
                cells = f"{count:,} cells are not numbers and count"
            said.append(f"In {name!r}, {cells} as missing: {_some([repr(w[:60]) for w in words])}.")
        return said


def _marks(marks: str) -> str:
    return " or ".join(f"the {_MARKS[mark]}" for mark in marks)


def _some(items: list[str]) -> str:
    return ", ".join(items[:5]) + (f" and {len(items) - 5:,} more" if len(items) > 5 else "")
