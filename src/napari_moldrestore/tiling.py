"""Windows and samples of a picture, and working through them on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

Window = tuple[slice, slice]
"""Rows and columns. The functions here give and take slices with a start and a stop."""

EVERYTHING: Window = (slice(None), slice(None))
THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def tiles(shape: tuple[int, ...], rows: int, columns: int | None = None) -> list[Window]:
    """Cover a picture with near-equal windows of at most this size, or with full-width strips."""

    def cuts(length: int, most: int) -> list[slice]:
        count = -(-length // most)
        return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]

    return [(down, across) for down in cuts(shape[0], rows) for across in cuts(shape[1], columns or shape[1])]


def grown(window: Window, margin: int, shape: tuple[int, ...]) -> tuple[Window, Window]:
    """The window with a margin, kept inside the picture, and where the original lies within that."""
    rows, columns = (
        slice(max(0, part.start - margin), min(size, part.stop + margin))
        for part, size in zip(window, shape, strict=False)
    )
    inner = (
        slice(window[0].start - rows.start, window[0].stop - rows.start),
        slice(window[1].start - columns.start, window[1].stop - columns.start),
    )
    return (rows, columns), inner


def coarser(window: Window, step: int) -> Window:
    """The window that covers this one, in a picture shrunk by this step."""
    rows, columns = (slice(part.start // step, -(-part.stop // step)) for part in window)
    return rows, columns


def touched(mask: np.ndarray, reach: int = 0, size: int = 128) -> list[Window]:
    """The tiles that hold a true pixel of the mask, or lie within reach of one."""
    return [tile for tile in tiles(mask.shape, size, size) if mask[grown(tile, reach, mask.shape)[0]].any()]


def outwards(windows: Iterable[Window], pixel: tuple[int, int]) -> list[Window]:
    """The windows, in rings around this row and column."""

    def distance(window: Window) -> int:
        return max(max(part.start - at, at - part.stop) for part, at in zip(window, pixel, strict=True))

    return sorted(windows, key=distance)


def thinned(shape: tuple[int, ...], longest: int) -> Window:
    """The whole picture, with a step that leaves no side longer than this."""
    step = -(-max(shape[:2]) // longest)
    return np.s_[::step, ::step]


def scattered(where: np.ndarray, most: int, seed: int | np.random.Generator = 0) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of at most this many of the true pixels, drawn at random and given in row-major order."""
    found = np.flatnonzero(where)
    chosen = np.random.default_rng(seed).choice(found, min(most, len(found)), replace=False)
    return np.divmod(np.sort(chosen), where.shape[1])


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T], threads: int = THREADS) -> Iterator[R]:
    """Like `map`, on threads. It runs only just ahead of its reader, so memory is bounded and Cancel is quick."""
    with serial_blas(), ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


_serial_jobs: list[None] = []
_serial_limit, _serial_lock = ExitStack(), threading.Lock()
_controller = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep numpy's own threads from fighting ours. The limit is the whole process's, so the last job out lifts it."""
    with _serial_lock:
        if not _serial_jobs:
            _serial_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _serial_jobs.append(None)
    try:
        yield
    finally:
        with _serial_lock:
            _serial_jobs.pop()
            if not _serial_jobs:
                _serial_limit.close()
