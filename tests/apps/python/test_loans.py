"""Memory that is borrowed more than once."""

import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Array, seeds

import orrery
from orrery import In, InOut, Reduce, Runtime, UsageError

pytestmark = pytest.mark.ranks


@orrery.codelet(InOut)
def step(x: Array, term: int = 1) -> None:
    result = 2 * x + term
    # A task that ran meanwhile would be undone.
    time.sleep(0.001)
    x[...] = result


@orrery.codelet(In, Reduce)
def add_up(x: Array, total: Array) -> None:
    time.sleep(0.001)
    total += x.sum()


@pytest.mark.parametrize("seed", seeds(4))
def test_overlapping_borrows_equal_a_sequential_run(rt: Runtime, seed: int) -> None:
    generator = np.random.default_rng(seed)
    array, expected = np.zeros(24, int), np.zeros(24, int)
    total, expected_total, kept = rt.create((), int), 0, []
    rt.put(total, 0)
    for term in range(40):
        first, length, stride = generator.integers((0, 4, 1), (12, 13, 3))
        where = slice(first, first + length, stride)
        handle = rt.borrow(array[where])
        parts = handle.split(2) if generator.random() < 0.5 else [handle]
        is_written = generator.random() < 0.7
        for part in parts:
            rt.submit(step(part, term) if is_written else add_up(part, total))
        if is_written:
            expected[where] = 2 * expected[where] + term
        else:
            expected_total += expected[where].sum()
        if generator.random() < 0.5:
            kept.append(parts)
        del handle, parts, part
    rt.wait()
    assert_array_equal(array, expected)
    assert rt.get(total) == expected_total


def test_only_the_latest_handle_may_be_used(rt: Runtime) -> None:
    array = np.zeros(4)
    old = rt.borrow(array)
    parts, task = old.split(2), step(old)
    recording = rt.record(lambda: rt.submit(task))
    new = rt.borrow(array[3:])
    for use in lambda: rt.submit(task), lambda: rt.get(parts[0]), lambda: old.split(4), lambda: rt.replay(recording):
        with pytest.raises(UsageError, match="borrowed again"):
            use()
    assert rt.get(new) == 1


def test_interleaved_and_read_only_views_are_used_together(rt: Runtime) -> None:
    array, total = np.zeros((3, 3)), rt.create()
    for column in [rt.borrow(column) for column in array.T]:
        rt.submit(step(column))
    rt.put(total, 0)
    for window in [rt.borrow(window) for window in np.lib.stride_tricks.sliding_window_view(array, 2, 0)]:
        rt.submit(add_up(window, total))
    assert rt.get(total) == 12


def test_distributed_data_is_borrowed_again_after_a_wait(rt: Runtime) -> None:
    array = np.zeros(6)
    for _ in range(3):
        parts = rt.borrow(array, owner=0).split(3, owners=range(rt.ranks))
        for part in parts:
            rt.submit(step(part))
        if rt.ranks > 1:
            with pytest.raises(UsageError, match="call wait"):
                rt.borrow(array, owner=0)
        rt.wait()
    assert_array_equal(rt.get(rt.borrow(array, owner=0)), np.full(6, 7))
