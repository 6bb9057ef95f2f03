"""docs/method.rst for labels and quantities with no gaps, and one output."""

import numpy as np
from scipy import special, stats


def scores(x):
    return special.ndtri((stats.rankdata(x) - 0.5) / len(x))


def orthonormal(blocks, basis, floor=1e-8):
    found = [[] for _ in blocks]
    for i, term in [(i, t) for i, block in enumerate(blocks) for t in block]:
        left = fit(basis + [t for own in found for t in own], term)[1]
        found[i] += [left / left.std()] if left.var() > floor * term.var() else []
    return found


def spline(z):
    d = [(np.array([z, -z]) - knot).clip(0) ** 3 for knot in (-1.6, 0.5, 1.6)]
    right, left = (d[0] - d[2]) / 3.2 - (d[1] - d[2]) / 1.1
    return [right + left, right - left]


def terms(x, member=False):
    n, ones = len(x), [np.ones(len(x))]
    if x.dtype.kind != "f":
        labels, sizes = np.unique(x, return_counts=True)
        return orthonormal([[1.0 * (x == j) for j in labels[sizes.argsort()]]], ones)
    z = scores((stats.rankdata(x) - 0.5) * 63 // n)
    shares = special.ndtr(np.linspace(1, -1, int(np.cbrt(n))) * special.ndtri(5 / n))
    knots = np.quantile(x, [0, *shares, 1], method="hazen")
    hats = [np.interp(x, knots, hat) for hat in np.eye(len(knots))]
    blocks = [[z], [x], spline(z), hats] if member else [[z], spline(z)]
    return orthonormal(blocks, ones)


def fit(B, y):
    beta, penalty = np.zeros(len(B := np.array(B))), np.diag(np.arange(len(B)) > 0)
    if y.dtype != bool:
        return (beta := np.linalg.lstsq(B.T, y)[0]), y - beta @ B, np.ones(len(y))
    for _ in range(30):
        r, c = y - (mu := special.expit(beta @ B)), mu * (1 - mu)
        beta += np.linalg.solve(B * c @ B.T + penalty, B @ r - penalty @ beta)
    return beta, r, c


def model(members, y):
    """Return the design and the modifiers of one or two members."""
    B, modifiers, classes = [np.ones(len(y))], [], y.dtype == bool
    for x in members:
        line, *absent = terms(x, member=True)
        B += line + (absent.pop(0) if absent and not classes else [])
        factor = stats.zscore(fit(B, y)[0][-len(line) :] @ np.array(line))
        if x.dtype.kind == "f":
            factor = stats.zscore(x) if np.corrcoef(x, line)[0, 1] > 0.9 else line[0]
        own, size = {id(t) for t in absent[:-1]}, 0
        absent += [[f * factor] for f in modifiers]
        while size < (size := len(B)):
            (_, r, c), k = fit(B, y), sum(id(t) in own for t in absent)
            tested = orthonormal(absent[:k], B, 1e-3) + absent[k:]
            for t, left in zip(absent, tested, strict=True):
                V = max(r @ r / c.sum(), classes) * np.square(t) @ c + classes
                if stats.chi2.sf(np.sum((left @ r) ** 2 / V), len(t)) < 0.01:
                    broken = len(t) > 2  # Only a broken line has so many terms.
                    B += [stats.zscore(t @ r @ t)] if broken else t
                    absent = [each for each in absent if broken or each is not t]
        modifiers += [factor] + [f * factor for f in modifiers]
    return B, modifiers


def component(x, f, r, v, free, least):
    n, k, fr, x = len(r), len(x), f * r, np.array(x)
    V = max(n / free * (fr @ fr) / (f * f @ v), least) * (x * f * f * v) @ x.T
    U, sigma, worth = x @ fr, np.sqrt(V.diagonal()), 0
    for z, own, sd in zip(U / sigma, x, sigma, strict=True):
        m2, m3, m4 = (np.mean([own**j, fr**j], axis=1) for j in (2, 3, 4))
        skew, t = np.prod(m3 / m2) / sd, np.linspace(0, 2 * z, 20001)
        s = np.sqrt(max(np.prod(m4 / m2 - 3 * m2) / sd**2, skew**2))
        K = (np.cosh(s * t) - 1 + skew / s * (np.sinh(s * t) - s * t)) / s**2
        worth += min(z * z, 2 * np.max(t * z - K))
    T = U @ np.linalg.solve(V, U) * worth / np.sum((U / sigma) ** 2)
    return stats.chi2.sf(-(free - (k + 2) / 2) * np.log1p(-T / free), k)


def p_value(x, members, y):
    """y is boolean, or a quantity whose normal scores fit better than its values."""
    B, modifiers = model(members, y := y if y.dtype == bool else scores(y))
    (beta, r, v), free = fit(B, y), len(y) - len(B)
    if y.dtype != bool:
        v = np.maximum((r * r - fit(B, r * r)[1]) / np.mean(r * r), 0.5)
    least = max(len(y) / free * (r @ r) / v.sum(), 0.5 * (y.dtype == bool))
    link = spline(stats.zscore(beta @ B)) if len(members) > 1 else []
    line, *curve = orthonormal(terms(x), B + link, 1e-3)
    tests = [(line, r**0, 0.85), *((line + each, r**0, 0.05) for each in curve)]
    tests += [(line, f, 0.05 / len(modifiers)) for f in modifiers]
    p = min(component(x, f, r, v, free, least) / w for x, f, w in tests)
    return min(p * sum(w for *_, w in tests), 1)
