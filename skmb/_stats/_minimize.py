"""Minimize a convex loss in few evaluations, since each is a pass over the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

Solver = Callable[[np.ndarray], np.ndarray]
_MOST_EVALUATIONS = 100
# The earlier steps that L-BFGS keeps beside the last.
_MEMORY = 9


class Point(NamedTuple):
    """A loss at some coefficients, of shape (n_outputs, n_terms)."""

    loss: float
    gradient: np.ndarray
    solve: Solver
    """Divides a gradient by the Hessian, or by something like it."""
    exact: bool
    """Whether that is the Hessian itself."""


def solver(hessian: np.ndarray) -> Solver:
    """Return a `Solver` for a Hessian of all outputs, or one that they all share.

    It takes the matrix over.
    """
    # Rounding must not make collinear terms indefinite.
    hessian.flat[:: len(hessian) + 1] *= 1 + 1e-12
    factor = dpotrf(hessian)[0]

    def solve(gradient: np.ndarray) -> np.ndarray:
        found = dpotrs(factor, gradient.reshape(-1, len(factor)).T)[0]
        return found.T.reshape(gradient.shape)

    return solve


def minimize(
    evaluate: Callable[[np.ndarray], Point], start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """Return the best coefficients and their loss.

    Steps are Newton's where the Hessian is exact, and else those of L-BFGS. They end
    when the next one promises less than `tolerance`.
    """
    coefficients, point = start, evaluate(start)
    history: list[tuple[np.ndarray, np.ndarray, float]] = []
    length = 1.0
    for _ in range(_MOST_EVALUATIONS):
        if length == 1:
            direction = _direction(point, history)
        promised = -length * np.vdot(point.gradient, direction)
        if not promised > 2 * tolerance:
            break
        step = length * direction
        trial = evaluate(moved := coefficients + step)
        if not trial.loss < point.loss - 1e-4 * promised:
            length /= 4
            continue
        change = trial.gradient - point.gradient
        if trial.exact:
            history = []
        elif (curvature := np.vdot(step, change)) > 0:
            history = [*history[-_MEMORY:], (step, change, float(curvature))]
        coefficients, point, length = moved, trial, 1.0
    return coefficients, point.loss


def _direction(
    point: Point, history: list[tuple[np.ndarray, np.ndarray, float]]
) -> np.ndarray:
    direction, shares = -point.gradient, []
    for step, change, curvature in reversed(history):
        shares.append(np.vdot(step, direction) / curvature)
        direction = direction - shares[-1] * change
    direction = point.solve(direction)
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / np.vdot(change, point.solve(change))
    for step, change, curvature in history:
        direction += (shares.pop() - np.vdot(change, direction) / curvature) * step
    return direction
