import subprocess
import sys
import threading

import pytest

from eigenmlp.workers import ahead, map_on_threads


def counted(made, n):
    for i in range(n):
        made.append(i)
        yield i


def test_ahead_keeps_the_order_and_makes_one_more_at_most():
    made = []
    for i, item in enumerate(ahead(counted(made, 50))):
        assert item == i >= len(made) - 2
    assert list(ahead(iter([None, 0, ""]))) == [None, 0, ""]


def test_ahead_raises_an_error_in_its_turn():
    items = ahead(6 // i for i in (2, 1, 0))
    assert [next(items), next(items)] == [3, 6]
    with pytest.raises(ZeroDivisionError):
        next(items)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_results_come_in_order_and_few_wait(n_threads):
    made = []
    for i, result in enumerate(map_on_threads(lambda x: -x, counted(made, 50), n_threads, 3)):
        assert -result == i >= len(made) - 4
    assert i == 49


def test_items_are_worked_on_side_by_side():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(map_on_threads(lambda _: meeting.wait(), range(3), 3, 3)) == [0, 1, 2]


def test_an_error_ends_the_threads():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(map_on_threads(lambda i: 1 / (i - 5), range(100), 3, 3))
    assert set(threading.enumerate()) <= before


def test_a_thread_that_outlives_the_main_one_gets_its_results():
    script = """
import threading
from eigenmlp.workers import ahead, map_on_threads
def serve():
    threading.main_thread().join()
    print(*map_on_threads(abs, ahead(iter(range(-3, 0))), 2, 1))
threading.Thread(target=serve).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3 2 1\n"
