"""A visitor's settings: kept in the session, mirrored in the address bar."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from aggkde.dashboard.settings import NAMES, Settings
from aggkde.dashboard.text import plain_markdown


def synchronised(page: str) -> Settings:
    """The settings for this run. A new address (a link, or Back) wins over the session."""
    session = st.session_state
    query = {name: st.query_params[name] for name in NAMES if name in st.query_params}
    # While a change is on its way the browser still reports the address from before it.
    moved = query != session.get("query") and not session.get("just_changed")
    if "settings" not in session or (moved and (query or page == session["page"])):
        session["settings"], problems = Settings.from_query(query)
        for problem in problems:
            st.toast(plain_markdown(problem), icon=":material/link_off:", duration="long")
    wanted = session["settings"].to_query()
    session.update(query=wanted, page=page, just_changed=False)
    if wanted != query:
        # In one step, so that Back undoes one change. Streamlit keeps its widgets' own parameters;
        # those of widgets that it has not met yet must be handed back.
        unmet = {
            name: text for name, text in st.query_params.items() if name not in {*NAMES, *session}
        }
        st.query_params.from_dict(unmet | wanted)
    return session["settings"]


def settings_now() -> Settings:
    return st.session_state["settings"]


def apply(settings: Settings) -> None:
    """For callbacks: use `settings` from the coming run on."""
    st.session_state.update(settings=settings, just_changed=True)


def change(**changes: Any) -> None:
    apply(settings_now().changed(**changes))


def bound(key: str, value: Any, on_value: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for a widget that shows `value` and hands each new value to `on_value`."""
    st.session_state[key] = value  # on every run: another page makes its widgets afresh
    return {"key": key, "on_change": lambda: on_value(st.session_state[key])}


def setting(name: str) -> dict[str, Any]:
    """Arguments for a widget that holds one of the settings."""
    return bound(f"set_{name}", getattr(settings_now(), name), lambda new: change(**{name: new}))
