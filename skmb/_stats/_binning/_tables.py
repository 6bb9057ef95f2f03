"""Sums over the rows of each bin, and what they say about a target."""

from typing import Any

import numpy as np
from scipy import sparse

_MOST_DENSE_CLASSES = 4
# A bin with fewer rows is filled up to so many, for its weight of evidence.
_THIN = 20


def class_terms(classes: np.ndarray, n_classes: int, weights: np.ndarray) -> Any:
    """Return each row's weight in the column of its class: sparse if there are many."""
    if n_classes <= _MOST_DENSE_CLASSES:
        return (weights * (classes == np.arange(n_classes)[:, None])).T
    layout = weights, classes, np.arange(len(classes) + 1)
    return sparse.csr_array(layout, shape=(len(classes), n_classes))


def bin_sums(codes: np.ndarray, n_codes: int, terms: Any) -> Any:
    """Add up the rows of `terms` that share a code, in a table that codes index."""
    slots = np.arange(n_codes).take(codes)
    if not sparse.issparse(terms):
        return np.array([np.bincount(slots, term, n_codes) for term in terms.T]).T
    layout = np.ones(len(slots)), slots, np.arange(len(slots) + 1)
    return sparse.csc_array(layout, shape=(n_codes, len(slots))) @ terms


def class_bits(counts: Any) -> np.ndarray:
    """Return each bin's part of the mutual information, from counts by class."""
    bins, classes = counts.nonzero()
    shares = counts / counts.sum()
    joint = shares[bins, classes]
    lift = joint / shares.sum(axis=1)[bins] / shares.sum(axis=0)[classes]
    return np.bincount(bins, joint * np.log2(lift), counts.shape[0]).clip(0)


def mean_bits(sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Return each bin's part of -log2(1 - R²) / 2, in proportion to its part of R²."""
    mean = sums.sum() / sizes.sum()
    total = squares.sum() - mean * sums.sum()
    between = (sums - mean * sizes) ** 2 / np.where(sizes > 0, sizes, 1)
    if min(total, between.sum()) <= 0:
        return np.zeros(len(sizes))
    unexplained = max(1 - between.sum() / total, np.finfo(float).eps)
    return -np.log2(unexplained) / 2 * between / between.sum()


def weights_of_evidence(counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each bin's log odds of the second of two classes, less the overall ones.

    A bin is filled up with average `rows`: if it is thin, or until it has half a row of
    a class that it lacks.
    """
    shares = counts.sum(axis=0) / counts.sum()
    if not shares.all():
        return np.zeros(len(counts))
    added = np.maximum(_THIN - rows, ((counts == 0) / 2 / shares).max(axis=1))
    unit = np.where(rows > 0, counts.sum(axis=1), 1) / np.where(rows > 0, rows, 1)
    logs = np.log(counts / shares + (added * unit)[:, None])
    woe = logs[:, 1] - logs[:, 0]
    # Bins with equal counts must stay apart, if only in the last digits. Else a test of
    # the levels would miss that y has merged them, and take noise for evidence.
    order = np.argsort(woe.round(12), kind="stable")
    ties = np.arange(len(woe)) - woe.round(12)[order].searchsorted(woe.round(12)[order])
    woe[order] += 1e-12 * ties * (rows[order] > 0)
    return woe


def divergences(first: np.ndarray, second: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Return each bin's part of Jeffreys' divergence between two sets of shares.

    Where one is 0, their log ratio is taken from `logs`.
    """
    both = (first > 0) & (second > 0)
    ratios = np.where(both, first, 1) / np.where(both, second, 1)
    return (first - second) * np.where(both, np.log(ratios), logs) + 0.0
