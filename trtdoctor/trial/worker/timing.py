"""Times an engine, and writes what it found as trtexec's `--exportTimes` and `--exportProfile` do."""

import ctypes
import time
from itertools import chain
from statistics import median
from typing import Any, Callable, Dict, List

from .engine import Execution
from .gpu_memory import GpuMemory

_WARM_UP_SECONDS, _SECONDS, _COPY_SECONDS = 0.5, 2.0, 0.2
_FEWEST_RUNS, _MOST_RUNS = 20, 5000
_PROFILED_RUNS = 20


def time_runs(execution: Execution, memory: GpuMemory) -> List[Dict[str, float]]:
    """The copies are timed apart, since one before a run would hide the time that the CPU takes to launch it."""
    stream, host = ctypes.c_void_p(), ctypes.c_void_p()
    memory.call("cuStreamCreate", ctypes.byref(stream), 0)
    # The inputs are copied to a spare buffer, so that the engine keeps reading real values.
    sizes = [*execution.uploaded.values(), *map(execution.size, execution.outputs), 1]
    spare = ctypes.c_uint64(memory.reserve("", max(sizes)))
    memory.call("cuMemAllocHost_v2", ctypes.byref(host), ctypes.c_size_t(max(sizes)))  # pinned, as in an application

    def upload() -> None:
        for size in execution.uploaded.values():
            memory.call("cuMemcpyHtoDAsync_v2", spare, host, ctypes.c_size_t(size), stream)

    def compute() -> None:
        execution.enqueue(stream.value or 0)

    def download() -> None:
        for name in execution.outputs:
            memory.call("cuMemcpyDtoHAsync_v2", host, spare, ctypes.c_size_t(execution.size(name)), stream)

    _repeat(compute, _WARM_UP_SECONDS, stream, memory)
    runs = _repeat(compute, _SECONDS, stream, memory)
    copies = {
        key: median(each["computeMs"] for each in _repeat(copy, _COPY_SECONDS, stream, memory))
        for key, copy in (("h2dMs", upload), ("d2hMs", download))
    }
    return [{**run, **copies, "latencyMs": run["computeMs"] + sum(copies.values())} for run in runs]


def _repeat(
    step: Callable[[], None], seconds: float, stream: ctypes.c_void_p, memory: GpuMemory
) -> List[Dict[str, float]]:
    """Times the step between CUDA events. As in trtexec, each run is launched while the one before it still runs."""
    pairs = [(ctypes.c_void_p(), ctypes.c_void_p()) for _ in range(2)]
    for event in chain(*pairs):
        memory.call("cuEventCreate", ctypes.byref(event), 0)
    runs: List[Dict[str, float]] = []
    deadline, milliseconds = time.perf_counter() + seconds, ctypes.c_float()
    while len(runs) <= _FEWEST_RUNS or (time.perf_counter() < deadline and len(runs) <= _MOST_RUNS):
        pairs.reverse()
        (before, after), earlier = pairs
        memory.call("cuEventRecord", before, stream)
        start = time.perf_counter() * 1000
        step()
        runs.append({"startEnqMs": start, "endEnqMs": time.perf_counter() * 1000})
        memory.call("cuEventRecord", after, stream)
        if len(runs) > 1:
            memory.call("cuEventSynchronize", earlier[1])
            memory.call("cuEventElapsedTime", ctypes.byref(milliseconds), *earlier)
            runs[-2]["computeMs"] = milliseconds.value
    memory.call("cuStreamSynchronize", stream)
    return runs[:-1]


def profile_layers(trt: Any, execution: Execution, memory: GpuMemory) -> List[Dict[str, Any]]:
    """In runs of their own, since the profiler slows the engine."""
    totals: Dict[str, float] = {}

    def report(_self: Any, name: str, milliseconds: float) -> None:
        totals[name] = totals.get(name, 0) + milliseconds

    execution.context.profiler = profiler = type("Profiler", (trt.IProfiler,), {"report_layer_time": report})()
    for run in range(_PROFILED_RUNS + 1):
        execution.enqueue()
        memory.call("cuCtxSynchronize")
        if not run:
            totals.clear()
    del profiler
    rows = [{"name": name, "timeMs": total, "averageMs": total / _PROFILED_RUNS} for name, total in totals.items()]
    return [{"count": _PROFILED_RUNS}, *rows]
