"""A bar for each feature, with the reason why it stayed or went."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from skmb.plot._common import (
    BLUE,
    GRAY,
    check_top,
    row_axes,
)


def draw_bars(
    report: pd.DataFrame, column: str, top: int | None, ax: Axes | None
) -> tuple[Axes, list[Patch]]:
    """Draw a column of the report, and return the axes and the legend's entries."""
    check_top(top)
    # Stand-ins add next to nothing to the blanket, and would else come last.
    ranked = report.assign(stand_in=report["reason"].str.startswith("equivalent"))
    order = ["selected", "stand_in", column]
    if "confidence" in report:
        # A dropped column of many levels has bits by chance.
        ranked["doubted"] = report["confidence"].where(~report["selected"])
        order.insert(2, "doubted")
    rows = ranked.sort_values(order, ascending=False)
    rows = rows[rows["reason"] != "never picked"].iloc[:top]
    notes = rows["reason"]
    if "confidence" in rows:
        chances = rows["confidence"].map("{:.0%}, ".format, na_action="ignore")
        notes = chances.astype(object).fillna("") + notes
    ax = row_axes(ax, rows.index.tolist(), len(report), notes.tolist())
    colors = np.where(rows["selected"], BLUE, GRAY)
    ax.barh(range(len(rows)), rows[column].fillna(0), color=colors)
    return ax, [Patch(color=BLUE, label="kept"), Patch(color=GRAY, label="dropped")]
