"""Builds slow setups of ResNet-18 on a real GPU, prints what trtdoctor says of each, and times the advised one.

    python benchmarks/int8_inputs.py inputs
    python benchmarks/slow_engines.py prepare inputs
    python benchmarks/slow_engines.py build inputs --python PYTHON_WITH_TENSORRT
    python benchmarks/slow_engines.py time inputs --python PYTHON_WITH_TENSORRT

The last step needs an idle GPU, and trtexec on PATH.
"""

import argparse
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import trtdoctor

BATCH = 32
# By name: the model, the batch and the precision.
SETUPS = {
    "fp32": ("resnet18", BATCH, {}),
    "fp16": ("resnet18", BATCH, {"fp16": True}),
    "fp16-uint8": ("uint8", BATCH, {"fp16": True}),
    "qdq-no-residuals": ("no-residuals", BATCH, {"int8": True}),
    "qdq": ("qdq", BATCH, {"int8": True}),
    "fp16-single": ("resnet18", 1, {"fp16": True}),
}


def prepare(folder, _python, _names):
    data = ["--data", folder / "images" / "calibration", "--method", "minmax", "--target", "8.6", "--tolerance", "1"]
    subprocess.run(["trtdoctor", "calibrate", folder / "resnet18.onnx", *data, "-o", folder / "qdq.onnx", "--force"])
    model = onnx.load(folder / "qdq.onnx")
    makers = {node.output[0]: node for node in model.graph.node}
    for node in [node for node in model.graph.node if node.op_type == "Add"]:
        for position, name in enumerate(node.input):
            if makers[name].op_type == "DequantizeLinear":
                pair = makers[name], makers[makers[name].input[0]]
                node.input[position] = pair[1].input[0]
                for each in pair:
                    model.graph.node.remove(each)
    onnx.save(model, folder / "no-residuals.onnx")
    model = onnx.load(folder / "resnet18.onnx")
    [image] = model.graph.input
    model.graph.initializer.append(numpy_helper.from_array(np.float32(1 / 255), "scale"))
    model.graph.node.insert(0, helper.make_node("Mul", ["floats", "scale"], [image.name]))
    model.graph.node.insert(0, helper.make_node("Cast", ["pixels"], ["floats"], to=onnx.TensorProto.FLOAT))
    image.name, image.type.tensor_type.elem_type = "pixels", onnx.TensorProto.UINT8
    onnx.save(model, folder / "uint8.onnx")


def options_of(folder, name):
    model, batch, precision = SETUPS[name]
    path = folder / f"{model}.onnx"
    return path, {"shapes": f"{onnx.load(path).graph.input[0].name}:{batch}x3x224x224", **precision}


def build(folder, python, names):
    """With a wide tolerance, so that each setup keeps its precision."""
    for name in names:
        path, options = options_of(folder, name)
        report = trtdoctor.build(path, folder / f"{name}.engine", force=True, python=python, tolerance=1, **options)
        print(name, report.summary, flush=True)


def time(folder, python, names):
    for name in names:
        report = trtdoctor.check(folder / f"{name}.engine", time=True, python=python)
        print(name, *(line["text"] for line in report.to_dict()["examined"][1:]), *report.notes, sep="\n  ")
        print(
            *(f"  {each.severity}[{each.rule}]: {each.what}; {each.why}" for each in report.findings),
            sep="\n",
            flush=True,
        )
        trtexec(folder, name)
        if any(each.rule == "launch-bound" for each in report.findings):
            trtexec(folder, name, "--useCudaGraph")


def trtexec(folder, name, *flags):
    engine = [f"--loadEngine={folder / name}.engine", f"--shapes={options_of(folder, name)[1]['shapes']}"]
    log = subprocess.run(["trtexec", *engine, *flags], capture_output=True, text=True).stdout
    print("  trtexec", *flags, *re.findall(r"(\w+ Latency|GPU Compute Time): .*(median = \S+)", log), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("prepare", "build", "time"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", type=Path)
    parser.add_argument("--only", nargs="+", choices=SETUPS, default=list(SETUPS))
    arguments = parser.parse_args()
    globals()[arguments.step](arguments.folder, arguments.python, arguments.only)
