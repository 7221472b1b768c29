"""Plotly figures from finished results. Nothing here needs Streamlit, so notebooks can use them."""
