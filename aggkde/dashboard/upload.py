"""The table that a visitor brought. It lives in their session only, and survives page changes."""

from dataclasses import dataclass, field
from uuid import uuid4

import pandas as pd
import streamlit as st

from aggkde.analysis import suggest_columns
from aggkde.dashboard.text import plain_markdown
from aggkde.tables import read_table


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    token: str = field(default_factory=lambda: uuid4().hex)  # stands for the contents in cache keys


def current_table() -> Table | None:
    return st.session_state.get("table")


def keep_table(table: Table) -> None:
    st.session_state["table"] = table
    choose_columns(suggest_columns(table.frame))


def chosen_columns() -> list[str]:
    return st.session_state.get("columns", [])


def choose_columns(names: list[str]) -> None:
    st.session_state["columns"] = list(names)


def uploader(key: str) -> None:
    """A file picker. A file that cannot be read gets a message, and the table before it stays."""

    def received() -> None:
        st.session_state["upload_problem"] = None
        if (file := st.session_state[key]) is not None:
            try:
                keep_table(Table(file.name, read_table(file.getvalue())))
            except ValueError as error:
                st.session_state["upload_problem"] = f"{file.name}: {error}"

    st.file_uploader("CSV, TSV, xlsx or Parquet", key=key, on_change=received)
    if problem := st.session_state.get("upload_problem"):
        st.error(plain_markdown(problem))
