"""Builds and runs many models in one process of a real TensorRT, and holds their outputs against expected ones.

    python benchmarks/run_engines.py operators FOLDER ORIGINALS  # optional: a model for each written-out operator
    python benchmarks/run_engines.py expect FOLDER ORIGINALS     # in trtdoctor's Python
    python benchmarks/run_engines.py run FOLDER [LEVEL]          # in a Python with tensorrt and numpy, and a GPU

FOLDER holds repaired models. ORIGINALS holds the models of the same names that they were made from, each with
NAME.npz and perhaps NAME.max.npz as inputs. A builder takes long to start, so `trtdoctor build` would be slower.
After a crash, run it again: it goes on with the next model.
"""

import importlib
import subprocess
import sys
import types
from pathlib import Path

import numpy as np

TOLERANCE = 0.01
LIBRARIES = 0b111
"""cuBLAS, cuBLASLt and cuDNN, which TensorRT would otherwise load for any plugin."""


def operators(folder, originals):
    """The tests' seeded models, with fixed and with dynamic shapes, written out for 8.6."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.operator_cases import CASES, Dice

    for each in (folder, Path(originals)):
        each.mkdir(exist_ok=True)
    for name, seed in ((name, seed) for name in CASES for seed in (0, 1)):
        case, path = CASES[name](Dice(seed)), Path(originals, f"{name}-{seed}.onnx")
        path.write_bytes(case.model.SerializeToString())
        for end, sample in zip((".npz", ".max.npz"), case.samples, strict=True):
            np.savez(path.with_suffix(end), **sample)
        options = ["--target", "8.6", "--also", "write-out-operators", "--data", path.with_suffix(".npz"), "--force"]
        if subprocess.run(
            ["trtdoctor", "fix", path, "-o", folder / path.name, *options], capture_output=True
        ).returncode:
            (folder / path.name).unlink(missing_ok=True)
            print(path.stem, "is not repaired")


def expect(folder, originals):
    import onnxruntime

    for path in sorted(folder.glob("*.onnx")):
        session = onnxruntime.InferenceSession(Path(originals, path.name))
        for end in ("", ".max"):
            if (source := Path(originals, f"{path.stem}{end}.npz")).exists():
                inputs = dict(np.load(source))
                outputs = dict(
                    zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True)
                )
                np.savez_compressed(
                    folder / source.name, **inputs, **{f"expected {name}": outputs[name] for name in outputs}
                )


def error_of(expected, actual):
    """Rows may come in another order."""
    if expected.shape != actual.shape:
        return np.inf

    def by_row(values):
        rows = values.reshape(-1, values.shape[-1] if values.ndim > 1 else 1) if values.size else values.reshape(0, 1)
        return rows[np.argsort(rows @ np.linspace(1, 2, rows.shape[1]))]

    pairs = [(expected.astype(float), actual.astype(float))]
    pairs.append(tuple(map(by_row, pairs[0])))
    return min(np.linalg.norm((a - b).ravel()) / (np.linalg.norm(a.ravel()) or 1) for a, b in pairs)


def run(folder, level=0):
    import tensorrt as trt

    sys.modules["worker"] = package = types.ModuleType("worker")  # without trtdoctor's own dependencies
    package.__path__ = [str(Path(__file__).parents[1] / "trtdoctor" / "trial" / "worker")]
    engines, tensors = (importlib.import_module(f"worker.{name}") for name in ("engine", "tensors"))
    logger = trt.Logger(trt.Logger.ERROR)
    builder, runtime, memory = trt.Builder(logger), trt.Runtime(logger), engines.GpuMemory()
    trt.init_libnvinfer_plugins(logger, "")

    def outcome(path):
        samples = [
            dict(np.load(each)) for each in (path.with_suffix(".npz"), path.with_suffix(".max.npz")) if each.exists()
        ]
        network, config = builder.create_network(1), builder.create_builder_config()
        parser, profile = trt.OnnxParser(network, logger), builder.create_optimization_profile()
        if not parser.parse_from_file(str(path)):
            return f"refused: {parser.get_error(0)}"
        for tensor in map(network.get_input, range(network.num_inputs)):
            values = [samples[at][tensor.name] for at in (0, 0, -1)]
            if tensor.is_shape_tensor:
                profile.set_shape_input(tensor.name, *(each.ravel().tolist() for each in values))
            else:
                profile.set_shape(tensor.name, *(each.shape for each in values))
        if any(layer.type in (trt.LayerType.QUANTIZE, trt.LayerType.DEQUANTIZE) for layer in network):
            config.set_flag(trt.BuilderFlag.INT8)
        config.add_optimization_profile(profile)
        config.builder_optimization_level = int(level)
        config.clear_flag(trt.BuilderFlag.TF32)  # it would reorder detections whose scores all but tie
        config.set_tactic_sources(config.get_tactic_sources() & ~LIBRARIES)
        if (plan := builder.build_serialized_network(network, config)) is None:
            return "does not build"
        engine = runtime.deserialize_cuda_engine(plan)
        execution, errors = engines.Execution(trt, engine, memory), [0]
        for sample in samples:
            execution.give(
                {name: tensors.Raw(each.dtype.name, each.shape, each.tobytes()) for name, each in sample.items()}
            )
            execution.enqueue()
            for name, raw in execution.results().items():
                if (expected := sample.get(f"expected {name}")) is not None:
                    errors.append(error_of(expected, np.frombuffer(raw.data, raw.dtype).reshape(raw.shape)))
        return f"{'right' if np.max(errors) <= TOLERANCE else 'wrong'}: off by {np.max(errors):.2g}"

    for path in sorted(folder.glob("*.onnx")):
        if not (result := path.with_suffix(".txt")).exists():
            result.write_text("crashes")
            try:
                result.write_text(outcome(path))
            except Exception as error:
                result.write_text(f"does not run: {error!r}")
            print(path.stem, result.read_text(), flush=True)


if __name__ == "__main__":
    {"operators": operators, "expect": expect, "run": run}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
