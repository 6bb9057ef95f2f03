"""Keep an estimator's inner steps quiet."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ignoring(*categories: type[Warning]) -> Iterator[None]:
    with warnings.catch_warnings():
        for category in categories:
            warnings.simplefilter("ignore", category)
        yield
