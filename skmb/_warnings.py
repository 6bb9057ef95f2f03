"""Warnings that an estimator must tell apart, to keep its inner fits quiet."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputWarning(UserWarning):
    """The data is probably not read as the caller meant it."""


class EmptyWarning(UserWarning):
    """No feature was kept."""


@contextmanager
def ignoring(*categories: type[Warning]) -> Iterator[None]:
    with warnings.catch_warnings():
        for category in categories:
            warnings.simplefilter("ignore", category)
        yield
