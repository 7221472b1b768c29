"""The Streamlit layer: shared controls, caches and the browser components."""
