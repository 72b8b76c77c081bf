"""Threads gain nothing on pure Python, which holds the GIL; processes do. Compare releasing_the_gil.py."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import bakeoff


def work(steps):
    return sum(i * i % 7 for i in range(steps))


@bakeoff.inputs(sizes=[50_000])
def data(steps):
    return ([steps + task for task in range(8)],)


@bakeoff.candidate
def sequential(tasks):
    return list(map(work, tasks))


@bakeoff.candidate(workers=[1, 2, 4, 8])
def threads(tasks, workers):
    with ThreadPoolExecutor(workers) as pool:
        yield lambda tasks: list(pool.map(work, tasks))


@bakeoff.candidate(workers=[1, 2, 4, 8])
def processes(tasks, workers):
    with ProcessPoolExecutor(workers) as pool:
        yield lambda tasks: list(pool.map(work, tasks))
