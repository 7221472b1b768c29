"""Figures of a study's table: ratios beside the slides', box plots, and error against n."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from aggkde.experiment import AGGREGATE_NAME, ALL_DATA_NAME, CALIBRATED_NAME
from aggkde.plots import style
from aggkde.study import fit_rates, headline

# By the first word of an estimator's name in the table: its name in a figure, colour and marker.
ROLES = {
    "aggregate": (AGGREGATE_NAME, style.AGGREGATE, "circle"),
    "base": ("KDE on Dₖ", style.BASE, "triangle-up"),
    "all-data": (ALL_DATA_NAME, style.ALL_DATA, "square"),
    "calibrated": (CALIBRATED_NAME, style.CALIBRATED, "diamond"),
}


def ratio_figure(table: pd.DataFrame, chosen: str | None = None) -> go.Figure:
    """Each setting's errors over its base KDE's, with two standard errors either side."""
    figure, settings = go.Figure(), list(table["setting"].unique())
    rows = headline(table).assign(place=lambda rows: rows["setting"].map(settings.index))

    def dots(
        part: pd.DataFrame, column: str, name: str, marker: dict[str, Any], **more: Any
    ) -> None:
        figure.add_scatter(
            x=part[column], y=part["place"], customdata=part["setting"], name=name, mode="markers",
            marker=marker, hovertemplate="%{x:.3f}", **more,
        )  # fmt: skip

    for estimator, part in rows.groupby("estimator", sort=False):
        name, colour, symbol = _role(estimator)
        if colour != style.BASE:
            marker = {"color": colour, "symbol": symbol, "size": 11}
            dots(part, "ratio", name, marker, error_x=_bars(part["ratio_se"]))
        if estimator == "aggregate":
            ring = {"color": colour, "symbol": "circle-open", "size": 13, "line": {"width": 2}}
            dots(part, "slides_ratio", f"{name} in the slides", ring)
    figure.add_vline(1, line={"color": style.BASE, "width": 2}, layer="below", opacity=1)
    if chosen in settings:
        place = settings.index(chosen)
        figure.add_hrect(place - 0.5, place + 0.5, fillcolor=style.RULE, line_width=0, opacity=1)
    by_l1 = set(table.loc[table["ranked_by"] == "l1", "setting"])
    figure.update_yaxes(
        tickvals=list(range(len(settings))),
        ticktext=[style.plain(name) + " (L1)" * (name in by_l1) for name in settings],
        tickfont_size=14,
        range=[len(settings) - 0.5, -0.5],
    )
    figure.update_xaxes(title="Error ÷ error of the KDE on Dₖ")
    figure.update_layout(legend_font_size=14)
    return style.styled(figure)


def box_figure(rows: pd.DataFrame) -> go.Figure:
    """One setting's replicates: quartiles, with whiskers to the extremes."""
    figure = go.Figure()
    for row in rows.itertuples():
        figure.add_box(
            y=[row.estimator], q1=[row.q1], median=[row.median], q3=[row.q3], name=row.estimator,
            lowerfence=[row.minimum], upperfence=[row.maximum], orientation="h",
            marker_color=_role(row.estimator)[1], xhoverformat=".4g",
        )  # fmt: skip
    measure = rows["ranked_by"].iloc[0].upper()
    figure.update_layout(showlegend=False, uirevision=rows["setting"].iloc[0])
    figure.update_xaxes(title=f"{measure} error: quartiles and extremes", showgrid=True)
    figure.update_yaxes(autorange="reversed", tickfont_size=14)
    return style.styled(figure)


def rate_figure(table: pd.DataFrame) -> go.Figure:
    """One setting's error against n on log axes; from three sizes on, with the fitted lines."""
    figure, rows, measure = go.Figure(), headline(table), table["ranked_by"].iloc[0]
    rates = fit_rates(rows) if rows["n"].nunique() >= 3 else None
    for estimator, part in rows.groupby("estimator", sort=False):
        name, colour, symbol = _role(estimator)
        if rates is not None:
            rate, error, scale = rates.loc[estimator]
            name += f": {rate:.2f} ± {error:.2f}".replace("-", "−")
            figure.add_scatter(
                x=part["n"], y=scale * part["n"] ** rate, mode="lines", line_color=colour,
                legendgroup=estimator, showlegend=False, hoverinfo="skip",
            )  # fmt: skip
        figure.add_scatter(
            x=part["n"], y=part[measure], error_y=_bars(part[f"{measure}_se"]), name=name,
            mode="markers", marker={"color": colour, "symbol": symbol, "size": 11},
            legendgroup=estimator,
        )  # fmt: skip
    figure.update_xaxes(type="log", title="Sample size n", tickvals=rows["n"].unique())
    figure.update_yaxes(type="log", title=f"{measure.upper()} error", dtick="D2", tickformat="~g")
    figure.update_layout(
        legend={
            "title": "Fitted power of n",
            "orientation": "v",
            "x": 1.02,
            "y": 1,
            "yanchor": "top",
        }
    )
    return style.styled(figure)


def _role(estimator: str) -> tuple[str, str, str]:
    return ROLES[estimator.split()[0]]


def _bars(standard_errors: pd.Series) -> dict[str, Any]:
    return {"array": 2 * standard_errors.fillna(0), "width": 0, "thickness": 2}
