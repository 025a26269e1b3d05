"""Helpers for tests that start child processes."""

import os
import sys
import time

import psutil

ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
SETUP_CODE = """
import os, metacell_lab as ml
from metacell_lab.runtime import engine
from metacell_lab.runtime.run import Run
from objects import create_small_adata
adata = create_small_adata()
"""


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
