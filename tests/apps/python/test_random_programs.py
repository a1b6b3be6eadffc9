"""Random programs give what NumPy gives in sequence, while each rank collects garbage at moments of its own."""

import gc
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Array, seeds

import orrery
from orrery import Commute, Handle, In, InOut, Out, Reduce, Runtime

pytestmark = pytest.mark.ranks

PRIME = 1009
Step = Callable[[], None]


def digest(values: Array) -> int:
    """It depends on the place of each entry."""
    return int((values.ravel() * np.arange(1, values.size + 1, like=values)).sum() % PRIME)


def pattern(shape: tuple[int, ...], start: int, like: Array | None = None) -> Array:
    return np.arange(start, start + math.prod(shape), like=like).reshape(shape) % PRIME


def overwrite(source: Array, target: Array) -> None:
    target[...] = pattern(target.shape, digest(source), target)


def update(source: Array, target: Array) -> None:
    target[...] = (3 * target + digest(source)) % PRIME


def add(source: Array, target: Array) -> None:
    target += digest(source)


def keep_largest(source: Array, target: Array) -> None:
    np.maximum(target, pattern(target.shape, digest(source), target), out=target)


KERNELS: list[tuple[Callable[[Array, Array], None], orrery.Mode]] = [
    (overwrite, Out),
    (update, InOut),
    (add, Commute),
    (add, Reduce()),
    (add, Reduce(reproducible=True)),
    (keep_largest, Reduce(np.maximum, -1)),
]


@dataclass
class Piece:
    """A handle, and where its entries lie in the sequential copy of its whole."""

    handle: Handle
    whole: Array
    indexes: list[Array]
    own: tuple[slice, ...]

    def read(self) -> Array:
        return self.whole[np.ix_(*self.indexes)]

    def write(self, values: Array) -> None:
        self.whole[np.ix_(*(index[own] for index, own in zip(self.indexes, self.own, strict=True)))] = values[self.own]


class Program:
    def __init__(self, rt: Runtime, seed: int, cupy: Any = None) -> None:
        """With CuPy, some arrays and some kernels are on the GPU."""
        self.rt = rt
        self.cupy = cupy
        self.random = random.Random(seed)
        self.own_random = random.Random(seed * 64 + rt.rank)
        self.pieces: list[Piece] = []
        self.borrowed: list[tuple[Array, Array]] = []

    def make_array(self) -> None:
        shape = tuple(self.random.randint(2, 6) for _ in range(self.random.randint(1, 3)))
        whole, owner = pattern(shape, self.random.randrange(PRIME)), self.random.randrange(self.rt.ranks)
        if self.random.random() < 0.3:
            handle = self.rt.create(shape, int, owner=owner)
            self.rt.put(handle, whole)
        elif self.cupy and self.random.random() < 0.5:
            on_gpu = self.cupy.asarray(whole)
            handle = self.rt.borrow(on_gpu, owner=owner)
            if owner == self.rt.rank:
                self.borrowed.append((on_gpu, whole))
        else:
            steps = [self.random.choice([1, 1, 2, -1]) for _ in shape]
            room = np.zeros([size * abs(step) for size, step in zip(shape, steps, strict=True)], int)
            room = np.asfortranarray(room) if self.random.random() < 0.3 else room
            array = room[tuple(slice(None, None, step) for step in steps)]
            handle = self.rt.borrow(array, owner=owner)
            if owner == self.rt.rank:
                array[...] = whole
                self.borrowed.append((array, whole))
        self.pieces.append(Piece(handle, whole, [np.arange(size) for size in shape], (slice(None),) * len(shape)))

    def split(self) -> None:
        parent = self.random.choice(self.pieces)
        if parent.handle.cuts:
            return
        axes = self.random.sample(range(parent.whole.ndim), self.random.randint(1, parent.whole.ndim))
        parts = parent.handle.split(
            [self.random.randint(1, 2) for _ in axes],
            axis=axes,
            halo=[self.random.randint(0, 1) for _ in axes],
            periodic=self.random.random() < 0.5,
            owners=[self.random.randrange(self.rt.ranks) for _ in range(self.random.randint(0, 3))],
        )
        for part in parts:
            indexes = [
                np.arange(cut.offset - cut.before, cut.offset + cut.size + cut.after) % size
                for cut, size in zip(part.cuts, parent.whole.shape, strict=True)
            ]
            self.pieces.append(Piece(part, parent.whole, indexes, tuple(cut.own for cut in part.cuts)))

    def make_codelet(self, kernel: Callable[[Array, Array], None], mode: orrery.Mode) -> orrery.Codelet:
        def on_gpu(*operands: orrery.GpuArray) -> None:
            kernel(*map(self.cupy.from_dlpack, operands))

        on_cpus = orrery.codelet(In, mode)(kernel)
        if not self.cupy or self.random.random() < 0.3:
            return on_cpus
        return self.random.choice([on_cpus.cuda(on_gpu), orrery.codelet(In, mode, device="cuda")(on_gpu)])

    def choose_task(self) -> tuple[Step, Step]:
        """Returns how to submit it, and how to run it in sequence."""
        source, target = self.random.choice(self.pieces), self.random.choice(self.pieces)
        if source.whole is target.whole:
            return lambda: None, lambda: None
        kernel, mode = self.random.choice(KERNELS)
        rank = self.random.choice([None, None, self.random.randrange(self.rt.ranks), orrery.ANY_RANK])
        task = self.make_codelet(kernel, mode)(source.handle, target.handle)

        def run() -> None:
            values = target.read()
            kernel(source.read(), values)
            target.write(values)

        return lambda: self.rt.submit(task, rank=rank), run

    def submit(self) -> None:
        for step in self.choose_task():
            step()

    def replay(self) -> None:
        tasks, replays = [self.choose_task() for _ in range(3)], self.random.randint(1, 6)
        recording = self.rt.record(lambda: [submit() for submit, _ in tasks])
        for _ in range(replays):
            self.rt.replay(recording)
            self.collect()
        for _, run in tasks * (1 + replays):
            run()

    def get(self) -> None:
        piece = self.random.choice(self.pieces)
        assert_array_equal(self.rt.get(piece.handle), piece.read(), strict=True)

    def drop(self) -> None:
        """Leaves all handles of one array to the garbage collector."""
        whole = self.random.choice(self.pieces).whole
        garbage: list[object] = [piece for piece in self.pieces if piece.whole is whole]
        garbage.append(garbage)
        self.pieces = [piece for piece in self.pieces if piece.whole is not whole]
        self.make_array()

    def collect(self) -> None:
        if self.own_random.random() < 0.2:
            gc.collect(1)

    def wait(self) -> None:
        self.rt.wait()
        for array, whole in self.borrowed:
            assert_array_equal(np.from_dlpack(array, device="cpu"), whole)

    def run(self) -> None:
        for _ in range(3):
            self.make_array()
        steps = [self.submit, self.split, self.replay, self.get, self.drop, self.wait]
        for step in self.random.choices(steps, [20, 4, 2, 2, 2, 1], k=60):
            step()
            self.collect()
        self.wait()
        for piece in self.pieces:
            assert_array_equal(self.rt.get(piece.handle), piece.read(), strict=True)


@pytest.mark.parametrize("seed", seeds(20))
def test_a_random_program_gives_the_sequential_result(rt: Runtime, seed: int) -> None:
    Program(rt, seed).run()


@pytest.mark.parametrize("seed", seeds(10))
def test_so_does_one_with_arrays_and_kernels_on_a_gpu(rt: Runtime, cupy: Any, seed: int) -> None:
    Program(rt, seed, cupy).run()
