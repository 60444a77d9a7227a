"""Seeing whether processes have gone."""

import time
from contextlib import suppress

import psutil


def alive(numbers):
    living = []
    for pid in numbers:
        with suppress(psutil.NoSuchProcess):
            living += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return living


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
