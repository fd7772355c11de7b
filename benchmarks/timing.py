"""Measure time and memory."""

import resource
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from threading import Event, Thread
from time import perf_counter

import psutil

REPEATS = 3


def seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median of several runs."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)


def peak_megabytes(who: int = resource.RUSAGE_SELF) -> float:
    scale = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(who).ru_maxrss / scale


@contextmanager
def watching_memory() -> Iterator[list[float]]:
    """Sample this process's resident megabytes, from the start of the block to its end."""
    process, done = psutil.Process(), Event()
    samples = [process.memory_info().rss / 1e6]

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(process.memory_info().rss / 1e6)

    Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
