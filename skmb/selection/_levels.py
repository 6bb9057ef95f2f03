"""The level of the test that ``alpha="auto"`` stands for."""

import numpy as np
from scipy.stats import entropy

from skmb._columns import Columns

_FALSE_SHARE = 0.25
_AMPLE_ROWS = 1000


def automatic_alpha(n_candidates: int, target: Columns) -> float:
    """Return the level before it eases: half a false member among noise columns."""
    return min(0.01, 0.5 * _budget(n_candidates, target))


def automatic_levels(
    criterion: str, n_candidates: int, target: Columns
) -> dict[str, float]:
    """Return the fields of `Rules` that set the level."""
    levels = {"alpha": automatic_alpha(n_candidates, target)}
    if criterion in ("gaussian", "additive", "combined"):
        # A model can hold many weak features, so bound the share of false ones
        # (Benjamini and Gavrilov, 2009).
        a_member = _FALSE_SHARE * _budget(n_candidates, target)
        levels |= {"alpha_a_member": a_member, "loosest_alpha": 0.01}
    if criterion == "combined":
        # The default serves prediction, where a miss costs more than a false
        # member, unless y has so many bits that those in doubt say next to nothing.
        counts = np.bincount(target.codes(0), target.weights)
        bits_in_y = target.n * entropy(counts, base=2)
        levels["loosest_alpha"] = min(0.15, 100 / bits_in_y)
    return levels


def _budget(n_candidates: int, target: Columns) -> float:
    """Return the level that lets one noise column in, or fewer with many rows.

    A true member is then far from the line, so caution costs little.
    """
    return min(1, _AMPLE_ROWS / target.n) / max(n_candidates, 1)
