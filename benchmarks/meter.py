"""Samples the CPU time and resident memory of a process and all its descendants."""

import threading
import time
from contextlib import suppress

import psutil


class Meter(threading.Thread):
    """A context manager that samples the process tree of `pid` every 50 ms."""

    def __init__(self, pid=None):
        super().__init__(daemon=True)
        self._root = psutil.Process(pid)
        self._samples = []
        self._cpu_seconds = {}
        self._stop_event = threading.Event()

    def __enter__(self):
        self._record_sample(self._list_processes())
        self.start()
        return self

    def __exit__(self, *_):
        self._stop_event.set()
        self.join()

    def run(self):
        with suppress(psutil.NoSuchProcess):
            while not self._stop_event.is_set():
                # Listing the process tree is much slower than sampling it.
                processes = self._list_processes()
                for _ in range(5):
                    self._record_sample(processes)
                    self._stop_event.wait(0.05)

    def _list_processes(self):
        return [self._root, *self._root.children(recursive=True)]

    def _record_sample(self, processes):
        rss = 0
        for process in processes:
            with suppress(psutil.Error):
                self._cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                rss += process.memory_info().rss
        self._samples.append((time.time(), rss))

    def get_cpu_seconds(self):
        return sum(self._cpu_seconds.values())

    def get_megabytes_at(self, timestamp):
        """Return the total resident memory at `timestamp`, a value of `time.time()`."""
        return [rss for sample_time, rss in self._samples if sample_time <= timestamp][-1] / 1e6

    def get_peak_megabytes(self, start, end=float("inf")):
        samples = [rss / 1e6 for sample_time, rss in self._samples if start <= sample_time <= end]
        return max([self.get_megabytes_at(start), *samples])
