"""Run the independent parts of a long fit, and tell callbacks how far it is."""

from collections.abc import Iterable, Iterator
from typing import Any

from sklearn.utils.parallel import Parallel


def run_tasks(
    selector: Any, context: Any, name: str, calls: Iterable[Any], n_calls: int
) -> Iterator[Any]:
    """Yield the results of delayed `calls` in order, each as a subtask of `context`."""
    results = Parallel(selector.n_jobs, return_as="generator")(calls)
    for _ in range(n_calls):
        task = context.subcontext(task_name=name)
        task.call_on_fit_task_begin(estimator=selector)
        yield next(results)
        task.call_on_fit_task_end(estimator=selector)
    # joblib warns about a generator that was not run to its end.
    next(results, None)
