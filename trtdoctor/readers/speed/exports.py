"""The JSON of `--exportProfile`, `--exportTimes` and `--exportLayerInfo`."""

import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from trtdoctor.common.errors import UsageError
from trtdoctor.facts.measurement import Layer, Measurement, Spread
from trtdoctor.trial.worker.engine import precision_in

MOST_BYTES = 256 << 20

_START = re.compile(rb'\s*(?:\[\s*\{\s*"(?:count|name|Name|\w+Ms)"|\{\s*"(?:Layers|Bindings|I/O Tensors)")')
# trtexec does not escape the names of layers.
_NAME = re.compile(r'(\{ "name" : ")(.*?)(", "timeMs" : )')
_ONNX_NODE = re.compile(r"\[ONNX Layer: (.*?)\](?=[\x1e\x1f\[]|$)")


def is_export(start: bytes) -> bool:
    return _START.match(start) is not None


def read_export(content: bytes, name: str) -> Measurement:
    text = content.decode(errors="replace")
    try:
        try:
            document = json.loads(text, strict=False)
        except json.JSONDecodeError:
            document = json.loads(
                _NAME.sub(lambda found: found[1] + json.dumps(found[2])[1:-1] + found[3], text), strict=False
            )
        return _measurement(document, name)
    except json.JSONDecodeError as error:
        raise UsageError(f"{name} is cut off or damaged ({error})") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError) as error:
        raise UsageError(f"{name} is damaged: it does not hold what trtexec writes ({error!r:.100})") from error


def _measurement(document: Any, name: str) -> Measurement:
    if isinstance(document, dict) or "Name" in document[0]:
        layers = map(_layer, document["Layers"] if isinstance(document, dict) else document)
        return Measurement(source=name, layers={layer.name: layer for layer in layers})
    if "computeMs" in document[0]:
        return _of_runs(document, name)
    count = next((int(row["count"]) for row in document[:1] if "count" in row), None)
    times: Counter[str] = Counter()
    for row in (row for row in document if "name" in row):
        times[str(row["name"])] += _time(row["averageMs"] if "averageMs" in row else row["timeMs"] / (count or 1))  # type: ignore[assignment]
    return Measurement(source=name, times=dict(times), profiled_runs=count)


def _time(value: Any) -> float:
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"the time {value}")
    return float(value)


def _of_runs(runs: list[Mapping[str, float]], name: str) -> Measurement:
    def spread(values: Iterable[float]) -> Spread:
        times = list(map(_time, values))
        return Spread(statistics.median(times), statistics.fmean(times), min(times), max(times))

    compute = spread(run["computeMs"] for run in runs)
    elapsed = runs[-1]["endD2hMs"] - runs[0]["startEnqMs"] if "endD2hMs" in runs[0] else 0
    return Measurement(
        source=name,
        compute=compute,
        enqueue=spread(run["endEnqMs"] - run["startEnqMs"] for run in runs) if "endEnqMs" in runs[0] else None,
        to_device=spread(run.get("h2dMs", run.get("inMs", 0)) for run in runs),
        to_host=spread(run.get("d2hMs", run.get("outMs", 0)) for run in runs),
        busy=compute.mean * len(runs) / elapsed if elapsed > 0 else None,
        variation=math.sqrt(statistics.fmean((run["computeMs"] - compute.mean) ** 2 for run in runs))
        / (compute.mean or 1),
        runs=len(runs),
    )


def _layer(described: Any) -> Layer:
    if isinstance(described, str):
        return Layer(described)
    kinds = [precision_in(tensor) for tensor in (*described.get("Inputs", ()), *described.get("Outputs", ()))]
    precision = next((kind for kind in ("INT8", "FP8", "FP16", "BF16", "FP32") if kind in kinds), "")
    nodes = tuple(_ONNX_NODE.findall(described.get("Metadata", "")))
    return Layer(str(described["Name"]), str(described.get("LayerType", "")), precision, nodes)
