"""Count rows in fitted bins, for the report."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from skmb._stats import MISSING_CODE, bin_sums, divergences
from skmb.discretization._codes import Bins
from skmb.discretization._groups import Groups
from skmb.discretization._response import RealRows, Response
from skmb.discretization._sample import Sample


def count(
    columns: dict[int, Bins], sample: Sample, response: Response
) -> dict[int, dict[str, np.ndarray]]:
    """Return each column's statistics, indexed by code."""
    found, unit = {}, sample.target.row_weight if sample.target else 1
    real = None if sample.weighing.counts_rows else _sums(columns, sample, RealRows())
    for j, sums in _sums(columns, sample, response).items():
        weights = response.weights(sums)
        rows = real[j][:, 0] if real else weights
        about_y = response.describe(sums, rows if real else rows / unit)
        found[j] = {"rows": rows, "share": weights / weights.sum(), **about_y}
    return {j: found[j] for j in columns}


def recount(
    columns: dict[int, Bins], sample: Sample, response: Response
) -> dict[int, Bins]:
    """Return the `columns` with the statistics of new rows, and how far they moved."""
    found = {}
    for j, new in count(columns, sample, response).items():
        # A pickle may lack the shares, or all counts.
        old = columns[j].statistics.get("rows", np.nan * new["rows"])
        shares = new["share"], columns[j].statistics.get("share", old / old.sum())
        # A bin that one side leaves empty is given half a row there.
        least = (0.5 / max(rows.sum(), len(rows)) for rows in (new["rows"], old))
        first, second = map(np.maximum, shares, least)
        psi = divergences(*shares, np.log(first / second))
        found[j] = replace(columns[j], statistics=new | {"psi": np.abs(psi)})
    return found


def _sums(
    columns: dict[int, Bins], sample: Sample, response: Response
) -> dict[int, Any]:
    edges = {j: columns[j].edges for j in sample.special}
    found = dict(zip(edges, sample.sums(edges, response), strict=True))
    for j, (levels, sums) in sample.level_sums(response).items():
        groups = cast(Groups, columns[j])
        codes = np.append(groups.of_levels(levels), MISSING_CODE)
        found[j] = bin_sums(codes, len(groups.codes), sums)
    return found
