"""Figures of the experiments on the theory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots
from scipy.stats import norm

from aggkde.plots import style
from aggkde.theory.clt import CentralLimit
from aggkde.theory.convergence import BallConvergence
from aggkde.theory.oracle import OracleTerms
from aggkde.theory.spherical import ShellVolumes

ORACLE = style.HELD_OUT  # T, and the remainder that is measured from it
RISK_AXIS: dict[str, Any] = {"type": "log", "dtick": 1}


def inequality_figure(terms: OracleTerms, size: int, epsilon: float) -> go.Figure:
    """The three terms against ε at k = l = `size`, and the bound that two of them add up to."""
    figure, rows = go.Figure(), terms.table[terms.table["size"] == size]
    lines = {
        "Bound": (rows["best"] + rows["remainder"], style.TRUTH, "dash"),
        "Aggregate's risk": (rows["risk"], style.AGGREGATE, "solid"),
        "Best base KDE's risk": (rows["best"], style.BASE, "solid"),
        "Remainder": (rows["remainder"], ORACLE, "dot"),
    }
    for name, (values, colour, dash) in lines.items():
        _line(figure, rows["epsilon"], values, name, colour, dash)
    figure.add_vline(epsilon, line={"color": style.RULE, "width": 14}, layer="below", opacity=1)
    figure.update_xaxes(type="log", title="ε", tickvals=rows["epsilon"])
    figure.update_yaxes(type="log", title="Mean squared difference", dtick="D2", tickformat=".0e")
    return style.styled(figure)


def lemma_figure(terms: OracleTerms, size: int) -> go.Figure:
    """T as the regression of f(X) on f₁(X), and its risk beside f₁'s as k grows."""
    figure, (level, truth, T) = _panels(), terms.clouds[size][:, ::4]
    dots = {"color": style.TRUTH, "size": 5, "opacity": 0.4}
    figure.add_scatter(x=level, y=truth, mode="markers", marker=dots, name="Draws of X")
    rows = terms.table.drop_duplicates("size")
    for name, colour, values, column in (
        ("f₁ itself", style.BASE, level, "best"),
        ("T = E[f(X) | f₁(X)]", ORACLE, T, "lemma"),
    ):
        _line(figure, level, values, name, colour, mode="lines", legendgroup=name)
        _line(figure, rows["size"], rows[column], name, colour, xaxis="x2", yaxis="y2",
              legendgroup=name, showlegend=False)  # fmt: skip
    return figure.update_layout(
        xaxis_title="f₁(X)",
        yaxis_title="f(X)",
        xaxis2={"type": "log", "title": "k", "tickvals": rows["size"], "tickformat": ","},
        yaxis2=RISK_AXIS | {"title": "Mean squared difference from f(X)"},
    )


def remainder_figure(terms: OracleTerms) -> go.Figure:
    """The remainder against k = l for each ε, then against ε for each k = l."""
    figure, table = _panels(0.26), terms.table
    for panel, along, across, label, scale, title in (
        ("", "size", "epsilon", "ε = {:g}", "Plasma", "First k = l grows"),
        ("2", "epsilon", "size", "l = {:,}", "Viridis", "Then ε shrinks"),
    ):
        groups = table.groupby(across)
        colours = sample_colorscale(scale, len(groups), 0.25, 0.82)
        for (value, rows), colour in zip(groups, colours, strict=True):
            _line(figure, rows[along], rows["remainder"], label.format(value), colour,
                  xaxis=f"x{panel}", yaxis=f"y{panel}", legend=f"legend{panel}")  # fmt: skip
        axis = figure.layout[f"xaxis{panel}"]
        axis.update(type="log", title=title, tickvals=table[along].unique(), tickformat=",")
        place = {"orientation": "v", "x": axis.domain[1], "y": 1, "yanchor": "top"}
        figure.update_layout({f"legend{panel}": place | {"font": {"size": 14}}})
    figure.update_yaxes(RISK_AXIS, matches="y").update_xaxes(tickfont_size=13)
    return figure.update_layout(yaxis_title="Remainder", xaxis2_autorange="reversed")


def balls_figure(result: BallConvergence) -> go.Figure:
    """A strip of the ball at each k, under the outline of the true ball."""
    titles = [f"k = {size:,}" for size in result.sizes]
    figure = make_subplots(1, len(titles), subplot_titles=titles, horizontal_spacing=0.015)
    (x, y), epsilon = result.axes, result.epsilon
    edge = {"start": epsilon, "end": epsilon, "size": epsilon}
    common = {
        "x": x,
        "y": y,
        "showscale": False,
        "hoverinfo": "skip",
        "zmin": 0,
        "zmax": 2 * epsilon,
    }
    fill = [[0, style.AGGREGATE], [0.5, style.AGGREGATE], [0.5, style.CLEAR], [1, style.CLEAR]]
    for column, gaps in enumerate(result.gaps, 1):
        # Plotly fills a contour from its low side up, so the ball must be the high side.
        figure.add_contour(
            z=(2 * epsilon - gaps).astype("f4"), contours=edge, line_width=0, colorscale=fill,
            reversescale=True, opacity=0.75, row=1, col=column, **common,
        )  # fmt: skip
        figure.add_contour(
            z=result.true_gaps.astype("f4"), contours=edge | {"coloring": "none"},
            line={"color": style.TRUTH, "width": 1.2}, row=1, col=column, **common,
        )  # fmt: skip
        figure.add_scatter(
            x=result.x[:1], y=result.x[1:], name="x", row=1, col=column,
            marker={"symbol": "x", "size": 9, "color": style.BASE},
        )  # fmt: skip
        figure.update_yaxes(scaleanchor=f"x{column}".removesuffix("x1") or "x", col=column)
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    figure.update_layout(showlegend=False, margin={"t": 26, "b": 0})
    return style.styled(figure.update_layout(plot_bgcolor=style.translucent(style.TRUTH, 0.08)))


def measures_figure(result: BallConvergence) -> go.Figure:
    """μ(B) and P(B) along each growing sample, and their values for the true ball."""
    figure, sizes = _panels(), list(result.sizes)
    for panel, title, paths, limit in (
        ("", "Volume μ", result.volumes, result.true_volume),
        ("2", "Probability P", result.probabilities, result.true_probability),
    ):
        axes = {"xaxis": f"x{panel}", "yaxis": f"y{panel}"}
        for number, path in enumerate(paths):
            _line(figure, sizes, path, "Other samples" if number else "B, as pictured",
                  style.AGGREGATE, opacity=0.3 if number else 1,
                  showlegend=not panel and number < 2, **axes)  # fmt: skip
        _line(figure, sizes, [limit] * len(sizes), "The true ball B*", style.TRUTH, "dash",
              mode="lines", showlegend=not panel, **axes)  # fmt: skip
        figure.layout[f"yaxis{panel}"].title = title
    return figure.update_xaxes(type="log", title="k", dtick=1)


def limit_figure(result: CentralLimit) -> go.Figure:
    """The statistic's histogram and QQ plot, against N(0, f(x))."""
    figure, values, sigma = _panels(), np.sort(result.statistics), np.sqrt(result.density)
    # On one ball the statistic moves in steps, and each bin must hold equally many of them.
    step = 1 / np.sqrt(result.held_out * result.true_volume)
    width = step * max(1, round(max(sigma / 3, np.ptp(values) / 60) / step))
    figure.add_histogram(
        x=values, xbins={"start": values[0] - width // step // 2 * step - step / 2, "size": width},
        histnorm="probability density",
        marker_color=style.AGGREGATE, opacity=0.8, name=f"{len(values):,} replicates",
    )  # fmt: skip
    span = np.linspace(-4, 4, 161) * sigma
    _line(figure, span, norm.pdf(span, 0, sigma), "N(0, f(x))", style.TRUTH, mode="lines")
    shares = (np.arange(200) + 0.5) / 200
    normal = norm.ppf(shares, 0, sigma)
    second: dict[str, Any] = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
    _line(figure, normal, normal, "N(0, f(x))", style.TRUTH, mode="lines", **second)
    _line(figure, normal, np.quantile(values, shares, method="inverted_cdf"), "Quantile",
          style.AGGREGATE, mode="markers", **second)  # fmt: skip
    return figure.update_layout(
        bargap=0.06,
        xaxis_title="√(l μ(B*)) · (estimate − f(x))",
        yaxis_title="Density",
        xaxis2_title="Quantiles of N(0, f(x))",
        yaxis2_title="Quantiles of the replicates",
    )


def shells_figure(shells: Sequence[ShellVolumes]) -> go.Figure:
    """μ(B*)/2ε as ε shrinks, a panel for each dimension, with the closed form dashed."""
    titles = [f"d = {shell.d}: limit {shell.limit:,.5g}" for shell in shells]
    figure = make_subplots(
        2, -(-len(shells) // 2), subplot_titles=titles, shared_xaxes="all", vertical_spacing=0.13
    )
    for number, shell in enumerate(shells, 1):
        common: dict[str, Any] = {
            "xaxis": f"x{number}",
            "yaxis": f"y{number}",
            "showlegend": number == 1,
        }
        limit = np.full(len(shell.shares), shell.limit)
        _line(
            figure, shell.shares, limit, "Closed form", style.TRUTH, "dash", mode="lines", **common
        )
        _line(figure, shell.shares, shell.quotients, "μ(B*) / 2ε", style.AGGREGATE, **common)
    figure.update_xaxes(type="log", autorange="reversed", dtick=1)
    figure.update_xaxes(title="ε / f(x), shrinking", row=2)
    return style.styled(figure.update_layout(legend_y=1.08))


def _panels(gap: float = 0.13) -> go.Figure:
    return style.styled(make_subplots(1, 2, horizontal_spacing=gap))


def _line(
    figure: go.Figure,
    x: Any,
    y: Any,
    name: str,
    colour: str,
    dash: str = "solid",
    mode: str = "lines+markers",
    **more: Any,
) -> None:
    line = {"color": colour, "dash": dash, "width": 3}
    figure.add_scatter(x=x, y=y, name=name, mode=mode, line=line, **more)
