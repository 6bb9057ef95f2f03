"""The level of the test that ``alpha="auto"`` stands for."""

import numpy as np
from scipy.stats import entropy

from skmb._columns import Columns

_FALSE_SHARE = 0.25
_AMPLE_ROWS = 1000


def automatic_levels(
    criterion: str, n_candidates: int, target: Columns
) -> dict[str, float]:
    """Return the fields of `Rules` that set the level."""
    # Half a false member among any number of noise columns, and less with many
    # rows: a true one is then far from the line, so caution costs little.
    budget = min(1, _AMPLE_ROWS / target.n) / max(n_candidates, 1)
    levels = {"alpha": min(0.01, 0.5 * budget)}
    if criterion in ("gaussian", "additive", "combined"):
        # A model can hold many weak features, so bound the share of false ones
        # (Benjamini and Gavrilov, 2009).
        levels |= {"alpha_a_member": _FALSE_SHARE * budget, "loosest_alpha": 0.01}
    if criterion == "combined":
        # The default serves prediction, where a miss costs more than a false
        # member, unless y has so many bits that those in doubt say next to nothing.
        counts = np.bincount(target.codes(0), target.weights)
        bits_in_y = target.n * entropy(counts, base=2)
        levels["loosest_alpha"] = min(0.15, 100 / bits_in_y)
    return levels
