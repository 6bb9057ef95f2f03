"""λ-IAMB."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, ClassVar

from skmb._sklearn import Interval
from skmb.selection.iamb import IAMB


class LambdaIAMB(IAMB):
    """IAMB that may add two features a tier, and so scans the table fewer times.

    A tier also adds the runner-up if it passes the entry rule and says more than
    `lam` times what the best one says (Zhang, Zhang, Liu and Qian, 2010). The rule
    is reconstructed from public implementations; the paper was not at hand. The
    fitted attributes are those of :class:`IAMB`. In ``trace_`` a runner-up has only
    the bits that the best one has left.

    Parameters
    ----------
    eps_g, eps_s : float
        As in :class:`IAMB`.
    lam : float, default=0.5
        Between 0 and 1. At 1 this is IAMB; lower values take fewer scans.
    alpha, fdr, criterion, discrete_features, target_type, include, exclude : object
        As in :class:`IAMB`.
    adjust_for, min_features, max_features, n_features_to_select : object
        As in :class:`IAMB`.
    weight_type, time, feature_groups, learn_graph, n_jobs, verbose : object
        As in :class:`IAMB`.

    See Also
    --------
    IAMB : Adds one feature a tier.

    References
    ----------
    Y. Zhang, Z. Zhang, K. Liu and G. Qian (2010). An improved IAMB algorithm for Markov
    blanket discovery. Journal of Computers 5(11).

    Examples
    --------
    >>> import numpy as np
    >>> from skmb import LambdaIAMB
    >>> X = np.random.default_rng(0).integers(0, 2, (1000, 6))
    >>> selector = LambdaIAMB().fit(X, X[:, 1] + X[:, 4])
    >>> sorted(selector.blanket_)
    [1, 4]
    >>> selector.trace_.query("action == 'add'")["tier"].tolist()
    [1, 1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **IAMB._parameter_constraints,
        "lam": [Interval(Real, 0, 1, closed="both")],
    }

    def __init__(
        self,
        eps_g: float = 0.0,
        eps_s: float | None = None,
        *,
        lam: float = 0.5,
        alpha: float | str | None = "auto",
        fdr: float = 0.1,
        criterion: str = "auto",
        discrete_features: Any = "auto",
        target_type: str = "auto",
        include: Any = None,
        exclude: Any = None,
        adjust_for: Any = None,
        min_features: int = 0,
        max_features: int | None = None,
        n_features_to_select: int | None = None,
        weight_type: str = "auto",
        time: str | int | None = "auto",
        feature_groups: Mapping[Hashable, Any] | None = None,
        learn_graph: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            eps_g,
            eps_s,
            alpha=alpha,
            fdr=fdr,
            criterion=criterion,
            discrete_features=discrete_features,
            target_type=target_type,
            include=include,
            exclude=exclude,
            adjust_for=adjust_for,
            min_features=min_features,
            max_features=max_features,
            n_features_to_select=n_features_to_select,
            weight_type=weight_type,
            time=time,
            feature_groups=feature_groups,
            learn_graph=learn_graph,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.lam = lam

    @property
    def _lam(self) -> float:
        return self.lam
