"""Tests that are marked `ranks` hold for any number of ranks, and CTest also runs them under mpirun."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hypothesis
import pytest

import orrery

hypothesis.settings.register_profile(
    "orrery",
    max_examples=int(os.environ.get("TEST_SEEDS", "40")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("orrery")


@pytest.fixture(scope="module")
def rt() -> Iterator[orrery.Runtime]:
    """All the job's ranks."""
    with orrery.Runtime(cpus=2, quiet=True) as runtime:
        yield runtime


@pytest.fixture
def gpu(rt: orrery.Runtime) -> None:
    if "cuda" not in rt.workers:
        pytest.skip("there is no GPU")


@pytest.fixture
def cupy(gpu: None) -> Any:
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(gpu: None) -> Any:
    return pytest.importorskip("torch")


@pytest.fixture
def folder(rt: orrery.Runtime) -> Iterator[Path]:
    """An empty folder that all ranks share."""
    name = rt.create((), "U1024", owner=0)
    rt.put(name, tempfile.mkdtemp() if rt.rank == 0 else "")
    path = Path(str(rt.get(name)))
    yield path
    rt.wait()
    if rt.rank == 0:
        shutil.rmtree(path)
