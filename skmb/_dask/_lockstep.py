"""Let several fits share their rounds."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any


class Lockstep:
    """Gathers one question from each task of a `map`, and has them answered at once."""

    def __init__(self, answer: Callable[[list[Any]], Sequence[Any]]) -> None:
        self._answer, self._task = answer, threading.local()

    def ask(self, question: Any) -> Any:
        if not hasattr(self._task, "inbox"):
            return self._answer([question])[0]
        reply: Future[Any] = Future()
        self._task.inbox.put((question, reply))
        return reply.result()

    def map(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        if not items or hasattr(self._task, "inbox"):  # Within a task, they take turns.
            return [function(item) for item in items]
        inbox: SimpleQueue[tuple[Any, Future[Any]] | None] = SimpleQueue()

        def run(item: Any) -> Any:
            self._task.inbox = inbox
            try:
                return function(item)
            finally:
                inbox.put(None)

        with ThreadPoolExecutor(len(items)) as pool:
            tasks, n_running = [pool.submit(run, item) for item in items], len(items)
            while asked := [*filter(None, [inbox.get() for _ in range(n_running)])]:
                (questions, replies), n_running = zip(*asked, strict=True), len(asked)
                try:
                    answers = self._answer(list(questions))
                except BaseException as error:  # Else the tasks would wait for ever.
                    for reply in replies:
                        reply.set_exception(error)
                else:
                    for reply, answer in zip(replies, answers, strict=True):
                        reply.set_result(answer)
        return [task.result() for task in tasks]
