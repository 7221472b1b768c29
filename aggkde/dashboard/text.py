"""Users' text, made safe for Streamlit's labels and messages."""

import re


def plain_markdown(text: object) -> str:
    """Show `text` as it is: no emphasis, links, images, maths, colours or emoji."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Addresses and :codes: are recognised after unescaping, so a word joiner must break them.
    return re.sub(r"(\\[:@](?=\S)|www(?=\\\.))", "\\1\u2060", escaped, flags=re.IGNORECASE)
