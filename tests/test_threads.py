"""Fits share BLAS's thread count with the whole process, and leave it as it was."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skmb._threads import room_for


def blas_threads():
    return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}


@pytest.fixture
def before():
    """Give BLAS two threads, from a thread that ends and so keeps no hold on them."""
    with ThreadPoolExecutor(1) as pool:
        limits = pool.submit(threadpool_limits, 2, "blas").result()
    yield blas_threads()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(limits.restore_original_limits).result()


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_overlapping_fits_leave_blas_as_it_was(leaving, before):
    fits = {}
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        threads = first, second
        for i, thread in enumerate(threads):
            fits[i] = thread.submit(room_for, 2).result()
            thread.submit(fits[i].__enter__).result()
            assert blas_threads() == {1}
        for i in leaving:
            threads[i].submit(fits[i].__exit__, None, None, None).result()
        assert blas_threads() == before


def test_an_interrupted_fit_leaves_blas_to_the_next(before):
    with pytest.raises(KeyboardInterrupt), room_for(2):
        raise KeyboardInterrupt
    assert blas_threads() == before
    with room_for(2):
        assert blas_threads() == {1}
