import pytest

from skmb._dask._lockstep import Lockstep


def test_tasks_share_rounds_and_get_their_own_answers():
    rounds = []

    def double(questions):
        rounds.append(sorted(questions))
        return [2 * each for each in questions]

    def task(number):
        while number < 8:
            number = lockstep.ask(number)
        return number

    lockstep = Lockstep(double)
    assert lockstep.map(task, [1, 3, 5, 9]) == [8, 12, 10, 9]
    assert rounds == [[1, 3, 5], [2, 6], [4]]


def test_a_failed_round_fails_the_map():
    lockstep = Lockstep(lambda questions: [1 / each for each in questions])
    with pytest.raises(ZeroDivisionError):
        lockstep.map(lockstep.ask, [1, 0])
