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


def outcomes(B, y):
    """Return the weight, predictor, residuals and curvatures of each, and its rows."""
    B, everywhere = np.array(B), np.ones(len(y), bool)
    if y.dtype == bool:
        beta, r, c = fit(B, y)
        return [(1, beta @ B, r, c, everywhere)]
    listed = [(1, scores(y), everywhere)]
    if (y == 0).mean() >= 0.2:
        size = np.log(np.where(y == 0, 1, np.abs(y)))
        listed += [(0.05, 1.0 * (y != 0), everywhere), (0.05, size, y != 0)]
    _, values, rows = listed[-1]
    squares = (values - fit(B[:, rows], values[rows])[0] @ B) ** 2
    u = squares / squares[rows].mean()
    listed.append((0.05, u / (1 + u / 8), rows))
    return [
        (weight, mean, (values - mean) * rows, 1.0 * rows, rows)
        for weight, values, rows in listed
        for mean in [fit(B[:, rows], values[rows])[0] @ B]
    ]


def model(members, y):
    """Return the design and the modifiers of one or two members."""
    B, modifiers, classes = [np.ones(len(y))], [], y.dtype == bool
    for x in members:
        line, *absent = terms(x, member=True)
        B += line + (absent.pop(0) if absent and not classes else [])
        slopes = fit(B, y if classes else scores(y))[0]
        factor = stats.zscore(slopes[-len(line) :] @ np.array(line))
        if x.dtype.kind == "f":
            factor = stats.zscore(x) if np.corrcoef(x, line)[0, 1] > 0.9 else line[0]
        own, size = {id(t) for t in absent[:-1]}, 0
        absent += [[f * factor] for f in modifiers]
        while size < (size := len(B)):
            fitted, k = outcomes(B, y), sum(id(t) in own for t in absent)
            tested = orthonormal(absent[:k], B, 1e-3) + absent[k:]
            for t, left in zip(absent, tested, strict=True):
                p = []
                for weight, _, r, c, _ in fitted:
                    V = max(r @ r / c.sum(), classes) * np.square(t) @ c + classes
                    p.append(
                        stats.chi2.sf(np.sum((left @ r) ** 2 / V), len(t)) / weight
                    )
                if min(p) < 0.01:
                    broken = len(t) > 2  # Only a broken line has so many terms.
                    B += (
                        [stats.zscore(t @ fitted[np.argmin(p)][2] @ t)] if broken else t
                    )
                    absent = [each for each in absent if broken or each is not t]
        modifiers += [factor] + [f * factor for f in modifiers]
    return B, modifiers


def component(x, f, r, v, free, dispersion):
    n, k, fr, x = len(r), len(x), f * r, np.array(x)
    V = max(n / free * (fr @ fr) / (f * f @ v), dispersion) * (x * f * f * v) @ x.T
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
    B, modifiers = model(members, y)
    fitted, free, p, weights = outcomes(B, y), len(y) - len(B), [], []
    link = [t for _, mean, _, _, rows in fitted for t in spline(standard(mean, rows))]
    line, *curve = orthonormal(terms(x), B + link * (len(members) > 1), 1e-3)
    for weight, _, r, v, rows in fitted:
        if y.dtype != bool:
            squares = fit(np.array(B)[:, rows], r[rows] ** 2)[0] @ B
            v = v * np.maximum(squares / np.mean(r[rows] ** 2), 0.5)
        dispersion = rows.sum() / (rows.sum() - len(B)) * (r @ r) / v.sum()
        dispersion = max(dispersion, 0.5 * (y.dtype == bool))
        of_line, of_curve = (0.85, 0.05) if weight == 1 else (0.6, 0.3)
        tests = [(line, r**0, of_line), *((line + t, r**0, of_curve) for t in curve)]
        tests += [(line, f, 0.05 / len(modifiers)) for f in modifiers if weight == 1]
        p += [component(t, f, r, v, free, dispersion) for t, f, _ in tests]
        weights += [weight * share for *_, share in tests]
    return min(np.min(np.divide(p, weights)) * sum(weights), 1)


def standard(values, rows):
    return (values - values[rows].mean()) / values[rows].std()
