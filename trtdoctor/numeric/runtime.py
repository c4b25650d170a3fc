"""ONNX Runtime on the CPU, as the reference for what a model computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import ModelProto
from packaging.version import Version

from trtdoctor.facts.model import Model, Node
from trtdoctor.numeric import Sample

_FATAL_ONLY = 4
_FIRST_WITH_COMPLEX_STFT = Version("1.31")
"""Earlier releases read past the end of the signal: https://github.com/microsoft/onnxruntime/pull/28961."""
_FIRST_TO_SURVIVE_DROPPED_OUTPUTS = Version("1.28")


class CannotRun(Exception):
    """ONNX Runtime cannot load the model, or cannot run it on these inputs."""


class Runner:
    def __init__(self, model: Path | ModelProto, folder: Path | None = None, *, keep_memory: bool = True) -> None:
        """`folder` holds the external data of a model that is given as a message."""
        options = onnxruntime.SessionOptions()
        options.enable_cpu_mem_arena = keep_memory
        options.enable_mem_reuse = False  # it trusts the shapes that the file declares, which may be stale
        options.log_severity_level = _FATAL_ONLY
        # Its fusions change results, above all those of Q/DQ models.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.execution_order = (
            onnxruntime.ExecutionOrder.PRIORITY_BASED
        )  # the file's order, which frees tensors early
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if folder:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
        with running():
            source = str(model) if isinstance(model, Path) else model.SerializeToString()
            self._session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]

    def run(self, sample: Sample) -> Sample:
        with running():
            results = self._session.run(None, {name: np.asarray(sample[name]) for name in self._inputs})
            return {name: np.asarray(result) for name, result in zip(self.outputs, results, strict=True)}


def refuse_mishandled(model: Model) -> None:
    """Raises CannotRun where this ONNX Runtime would give wrong numbers without an error, or kill the process."""
    release = Version(onnxruntime.__version__)
    calls = (node for node in model.nodes if node.call and node.call.drops_outputs)
    if release < _FIRST_TO_SURVIVE_DROPPED_OUTPUTS and (call := next(calls, None)):
        raise CannotRun(f"node {call.label} leaves out an output of its function")
    node = next(filter(_may_be_complex, model.find("STFT")), None)
    if node and release < _FIRST_WITH_COMPLEX_STFT:
        raise CannotRun(
            f"its release {onnxruntime.__version__} miscomputes the STFT of a complex signal (node {node.label}); "
            f"install onnxruntime {_FIRST_WITH_COMPLEX_STFT} or later, which needs Python 3.11 or later"
        )


def _may_be_complex(stft: Node) -> bool:
    shape = signal.shape if (signal := stft.input(0)) else None
    real = shape is not None and shape[2:] in ((), (1,))
    return not real and not stft.attributes.get("onesided", 1)


@contextmanager
def running() -> Iterator[None]:
    try:
        yield
    except (MemoryError, CannotRun):
        raise
    except Exception as error:  # its errors share no base class
        if "bad_alloc" in str(error) or "Failed to allocate memory" in str(error):
            raise MemoryError from error
        raise CannotRun(" ".join(str(error).removeprefix("[ONNXRuntimeError] : ").split())[:400]) from error
