"""PBKDF2 releases the GIL, so threads gain as much as processes do, up to the number of CPUs."""

import concurrent.futures
import hashlib

import bakeoff


def derive(password, rounds):
    return hashlib.pbkdf2_hmac("sha256", password, b"salt", rounds)


@bakeoff.inputs(sizes=[10_000])
def data(rounds):
    return [b"password %d" % task for task in range(8)], [rounds] * 8


@bakeoff.candidate
def sequential(passwords, rounds):
    return list(map(derive, passwords, rounds))


def pooled(kind):
    def set_up(*_, workers):
        with kind(workers) as pool:
            yield lambda passwords, rounds: list(pool.map(derive, passwords, rounds))

    return set_up


bakeoff.candidate(pooled(concurrent.futures.ThreadPoolExecutor), name="threads", workers=[1, 2, 4])
bakeoff.candidate(pooled(concurrent.futures.ProcessPoolExecutor), name="processes", workers=[1, 2, 4])
