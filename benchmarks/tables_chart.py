"""The chart of tables.py: error against time, and each table's error."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

PEERS = {"catboost": "CatBoost", "lightgbm": "LightGBM"}
GREY, BLUE = "#7d858e", "#1668b8"


def draw_chart(means: pd.DataFrame, ratios: pd.Series, path: Path) -> None:
    """`means` has each contender's `seconds` and `error`, and `ratios` one preset's error for each
    table. Errors are over the better booster's."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    overall, by_table = figure.subplots(1, 2, width_ratios=(3, 2))

    ours = means.drop(list(PEERS)).sort_values("seconds")
    overall.plot(ours.seconds, ours.error, color=BLUE)
    for name, (seconds, error) in means[["seconds", "error"]].iterrows():
        color = GREY if name in PEERS else BLUE
        overall.plot(seconds, error, "o", color=color, markersize=9)
        label = f"{PEERS.get(name, f'eigenmlp, {name}')}\n{seconds:.2g} s"
        overall.annotate(label, (seconds, error), (7, 7), textcoords="offset points", color=color)
    overall.margins(0.2)
    overall.set(
        title=f"Mean over {len(ratios)} public tables; lower left is better",
        xscale="log",
        xlabel="Seconds to fit",
        ylabel="Error, beside each table's better booster",
    )
    overall.xaxis.set_major_formatter("{x:g}")
    overall.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    ratios = ratios.sort_values(ascending=False)
    by_table.barh(ratios.index, 1 - ratios, color=np.where(ratios < 1, BLUE, GREY))
    by_table.set(title=f"eigenmlp, {ratios.name}", xlabel="Less error than the better booster")
    by_table.margins(y=0.01)
    by_table.tick_params("y", left=False, labelsize=8)
    by_table.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (overall, by_table):
        axes.spines[["top", "right"]].set_visible(False)
        axes.title.set_size(10)
    figure.savefig(path, dpi=130)
