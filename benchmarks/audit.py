"""Check each statement of a report by a new fit, given just what it names."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.sweep_tables import Task
from skmb import IAMB

# Of each kind of statement, so many are drawn from a table.
N_DRAWN = 8


def _given(task: Task, fitted: IAMB, names) -> pd.DataFrame:
    """Return the report of all columns given just these."""
    settings = {"include": [*names], "max_features": len(names)}
    if not names:
        settings = {"eps_g": 1e9}
    selector = IAMB(time=None, weight_type=fitted.weight_type_, **settings)
    text = task.X.loc[:, fitted.discrete_features_].select_dtypes(["object", "string"])
    pooled = {name: _pooled(text[name]) for name in names if name in text}
    return selector.fit(task.X.assign(**pooled), task.y).report()


def _pooled(labels: pd.Series) -> pd.Series:
    """Pool rare levels as a member does. `include` would condition on each of them."""
    sizes = labels.value_counts(dropna=False)
    common = (sizes >= 5) & (sizes.rank(method="max", ascending=False) <= 100)
    return labels.where(labels.isin(sizes.index[common]), "rare")


def _design(X: pd.DataFrame) -> pd.DataFrame:
    numbers = X.select_dtypes(["number", "bool"]).astype(float)
    numbers = numbers.mask(np.isinf(numbers))
    gaps = numbers.isna().loc[:, numbers.isna().any()].add_suffix(" is missing")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    labels = X.drop(columns=numbers.columns).astype(str)
    labels = labels.apply(lambda c: c.where(c.isin(c.value_counts().index[:100]), ""))
    dummies = [pd.get_dummies(labels, drop_first=True)] if labels.shape[1] else []
    return sm.add_constant(pd.concat([numbers, gaps, *dummies], axis=1).astype(float))


def _t_values(task: Task, members: list) -> pd.Series:
    """Return those of statsmodels' straight lines, for the members that are numbers."""
    if task.has_classes and task.y.nunique() > 2:
        return pd.Series()
    y = task.y == task.y.max() if task.has_classes else task.y
    family = sm.families.Binomial() if task.has_classes else sm.families.Gaussian()
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = sm.GLM(y.astype(float), _design(task.X[members]), family).fit()
    except np.linalg.LinAlgError:
        return pd.Series()
    return fit.tvalues.filter(members)


def measure(task: Task) -> list[dict]:
    """Return a row for each statement that was checked."""
    rng, fitted = np.random.default_rng(0), IAMB(time=None).fit(task.X, task.y)
    report, members, rows = fitted.report(), fitted.blanket_, []

    def note(statement: str, column: str, holds: bool, said, found) -> None:
        row = {"table": task.name, "statement": statement, "column": column}
        rows.append(row | {"holds": bool(holds), "said": said, "found": found})

    def drawn(items: list) -> list:
        return [items[i] for i in rng.permutation(len(items))[:N_DRAWN]]

    for member in drawn(members):
        others = _given(task, fitted, [m for m in members if m != member])
        said, found = report.at[member, "bits"], others.at[member, "bits"]
        note("bits", member, abs(said - found) <= max(found / 5, 0.001), said, found)
        for other in drawn(fitted.equivalents_.get(member, [])):
            p = others.at[other, "pvalue"]
            note("stand-in passes", other, p <= 0.05, member, p)
            lead = report.at[other, "confidence"] - report.at[member, "confidence"]
            note("member is likeliest", other, lead <= 0.1, member, lead)
    for column in drawn(report.index[report["reason"] == "redundant"].tolist()):
        names = report.at[column, "explained_by"]
        p = _given(task, fitted, names).at[column, "pvalue"]
        note(
            "explained_by", column, p > fitted.alpha_, f"{len(names)}/{len(members)}", p
        )
    for member, t in _t_values(task, members).items() if members else ():
        if abs(t) > 3 and (effect := report.at[member, "effect"]) in ("rises", "falls"):
            note("effect", member, (t > 0) == (effect == "rises"), effect, t)

    column = task.X.iloc[:, rng.integers(task.X.shape[1])]
    X = task.X.assign(shuffled=column.array[rng.permutation(len(column))])
    report = IAMB(time=None, weight_type=fitted.weight_type_).fit(X, task.y).report()
    if len(kept := report.drop("shuffled").query("selected")):
        median, bits = kept["bits"].median(), report.at["shuffled", "bits"]
        note("shuffled", column.name, bits < median, bits, median)
    return rows


def show(runs: pd.DataFrame) -> None:
    # Statements about one table are alike, so the error goes by tables.
    sums = runs.groupby(["statement", "table"])["holds"].agg(["sum", "size"])
    totals = sums.groupby("statement").sum()
    shares = totals["sum"] / totals["size"]
    gaps = sums["sum"] - sums["size"].mul(shares, level="statement")
    errors = np.sqrt((gaps**2).groupby("statement").sum()) / totals["size"]
    figures = pd.DataFrame({"checked": totals["size"], "hold": shares, "error": errors})
    print(f"\nThe audit\n{figures.round(3).to_string()}")
    failures = runs[~runs["holds"]].groupby(["statement", "table"]).size()
    print(failures.groupby("statement", group_keys=False).nlargest(5).to_string())
