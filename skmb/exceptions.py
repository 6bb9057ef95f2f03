"""The warnings that skmb gives, so that a program can silence or raise them."""

__all__ = ["EmptyWarning", "InputWarning"]


class InputWarning(UserWarning):
    """The data is probably not read as the caller meant it.

    The fit goes on. The message names the column or parameter, and the way out.

    Examples
    --------
    Stop a fit on numbers that are stored as text:

    >>> import warnings
    >>> import pandas as pd
    >>> from skmb import IAMB
    >>> from skmb.exceptions import InputWarning
    >>> X = pd.DataFrame({"price": [f"{i} EUR" for i in range(100)]})
    >>> with warnings.catch_warnings(action="error", category=InputWarning):
    ...     IAMB().fit(X, [i > 50 for i in range(100)])
    Traceback (most recent call last):
        ...
    skmb.exceptions.InputWarning: Numbers or dates are stored as text in 1 column...
    """


class EmptyWarning(UserWarning):
    """A selector kept no feature.

    That is a legal result, but most models cannot be fitted on it. Both ``fit`` and
    ``transform`` warn. ``min_features=1`` prevents it.

    Examples
    --------
    Accept an empty blanket in silence:

    >>> import warnings
    >>> from skmb import IAMB
    >>> from skmb.exceptions import EmptyWarning
    >>> X, y = [[0], [0], [1], [1]] * 25, [0, 1, 0, 1] * 25
    >>> with warnings.catch_warnings(action="ignore", category=EmptyWarning):
    ...     IAMB().fit(X, y).blanket_
    []
    """
