"""Pictures of blankets, graphs, selections and bins. Needs the ``plot`` extra."""

from skmb._extras import require

require("matplotlib", "plot")
require("networkx", "plot")

from skmb.plot.binsdisplay import BinsDisplay  # noqa: E402
from skmb.plot.bitsdisplay import BitsDisplay  # noqa: E402
from skmb.plot.blanketdisplay import BlanketDisplay  # noqa: E402
from skmb.plot.effectsdisplay import EffectsDisplay  # noqa: E402
from skmb.plot.epsdisplay import EpsDisplay  # noqa: E402
from skmb.plot.frequencydisplay import FrequencyDisplay  # noqa: E402
from skmb.plot.graphcomparisondisplay import GraphComparisonDisplay  # noqa: E402
from skmb.plot.graphdisplay import GraphDisplay  # noqa: E402
from skmb.plot.nodeerrordisplay import NodeErrorDisplay  # noqa: E402

__all__ = [
    "BinsDisplay",
    "BitsDisplay",
    "BlanketDisplay",
    "EffectsDisplay",
    "EpsDisplay",
    "FrequencyDisplay",
    "GraphComparisonDisplay",
    "GraphDisplay",
    "NodeErrorDisplay",
]
