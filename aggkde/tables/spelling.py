"""How numbers, dates, units and missing values are spelled. The patterns suit `re` and Arrow."""

import re
from typing import Literal

# Follows a number that a workbook stored as a number, whose point is beyond doubt.
EXACT = "\x1e"

MISSING_TEXT = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
MISSING_NUMBER = (
    *MISSING_TEXT,
    *("na", "N.A.", "n.a.", "#NA", "NAN", "-nan", "Null", "None", "none", "nil", "missing"),
    *("Missing", "-", "--", "---", "–", "—", ".", "..", "...", "?"),
)
CURRENCY = "[$€£¥₹]|R\\$|US\\$|USD|EUR|GBP|CHF"
UNIT = (
    f"{CURRENCY}|%|‰|° ?[CF]?|℃|deg ?[CF]?|[kcmµμn]?m[²³23]?|[kmµμ]?g|[mµμn]?s|m?[lL]|min|h|sec"
    "|ft|in|mi|lbs?|oz|[hk]?Pa|m?bar|[kM]?Hz|[kM]?Wh?|m?V|ppm|mph|km/h|m/s|m?g/[dm]?[lL]|days|years"
)
GROUPING = "[ \u00a0\u202f\u2009'’]"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
WITH_POINT = (
    rf"(?:(?:\d+|[1-9]\d?\d?(?:(?:,\d\d)*(?:,\d\d\d)+|(?:{GROUPING}\d\d\d)+))(?:\.\d*)?|\.\d+)"
    + _EXPONENT
)
WITH_COMMA = (
    rf"(?:(?:\d+|[1-9]\d?\d?(?:(?:\.\d\d\d)+|(?:{GROUPING}\d\d\d)+))(?:,\d+)?|,\d+)" + _EXPONENT
)
_SIGN, _GAP = "[-+−–]?", "[ \u00a0\u202f]?"
NUMBER = (
    rf"^(?P<sign>\(?{_SIGN})(?P<before>(?:{CURRENCY})?){_GAP}(?P<inner>\(?{_SIGN})"
    rf"(?P<digits>{WITH_POINT}{EXACT}?|{WITH_COMMA}|[iI]nf(?:inity)?|INF)"
    rf"(?P<minus>-?){_GAP}(?P<after>(?:{UNIT})?)\)?$"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M| ?UTC|Z|[-+]\d\d:?\d\d)?"
_DAY = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}-\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Z][a-z]{2,8} \d\d?, \d{4}"
)
_NUMBER = re.compile(NUMBER, re.ASCII)
_DATE = re.compile(f"(?:{_DAY})(?:[T ]{_TIME})?|{_TIME}")

Kind = Literal["missing", "number", "date", "word"]
VALUES = ("number", "date")


def kind(cell: str) -> Kind:
    if cell in MISSING_NUMBER:
        return "missing"
    if _NUMBER.match(cell):
        return "number"
    return "date" if _DATE.fullmatch(cell) else "word"
