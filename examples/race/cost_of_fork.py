"""fork copies the parent's page tables, so it slows as the parent grows. posix_spawn copies nothing."""

import mmap
import os
import shutil

import bakeoff

TRUE = shutil.which("true")


@bakeoff.inputs(sizes=[1, 64, 512])
def data(megabytes):
    return (megabytes,)


def grow(megabytes):
    """In small pages, as a heap of Python objects is."""
    memory = mmap.mmap(-1, megabytes << 20, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    memory[:: mmap.PAGESIZE] = b"x" * (len(memory) // mmap.PAGESIZE)
    return memory


@bakeoff.candidate
def fork_and_exec(megabytes):
    with grow(megabytes):
        yield lambda _: os.spawnv(os.P_WAIT, TRUE, ["true"])


@bakeoff.candidate
def posix_spawn(megabytes):
    with grow(megabytes):
        yield lambda _: os.waitpid(os.posix_spawn(TRUE, ["true"], os.environ), 0)[1]
