"""Builds trained models in low precision on a real GPU, and says whether the engines are right and how fast they are.

python benchmarks/trained_models.py models
python benchmarks/engines.py models --python PYTHON_WITH_TENSORRT [t5] [command] [healthy] [detr] [piper] [times]
"""

import argparse
import json
import shlex
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np

import trtdoctor
from trtdoctor.diagnosis.machines import Machines
from trtdoctor.facts.build import Build
from trtdoctor.facts.data import DataSource
from trtdoctor.facts.target import Target
from trtdoctor.numeric.runtime import Runner
from trtdoctor.readers.data import read_batches
from trtdoctor.readers.engine import read_engine
from trtdoctor.readers.model import read_model
from trtdoctor.readers.model.profile import read_profile
from trtdoctor.report.formats import Format, render
from trtdoctor.trial.run import Job, run_trial

SHAPES = "input_ids:64x64,attention_mask:64x64"
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def show(report):
    print("\n".join(line[:220] for line in render([report], Format.TEXT).splitlines()), flush=True)
    return report


def run_engine(model_path, engine, inputs, python):
    """Its outputs, and its median time in milliseconds."""
    machines, model = Machines(python), read_model(model_path)
    bindings = machines.bindings_for(machines.resolve(None)[Target])
    job = Job(bindings, model, read_profile(model, {}), Build(), inputs=inputs, load=read_engine(engine), time=True)
    trial = run_trial(job)
    if "times.json" not in trial.measurements:
        print(f"{engine} was not timed: {trial.detail}", *trial.log[-3:])
        return trial.outputs, float("nan")
    return trial.outputs, median(run["computeMs"] for run in json.loads(trial.measurements["times.json"]))


def encoder(name, folder, python, precisions):
    """At a batch of 64, since a smaller one leaves a large GPU waiting for the CPU."""
    model, data = folder / f"{name}.onnx", folder / f"{name}.npz"
    for fp16 in precisions:
        engine = folder / f"{name}.{'fp16' if fp16 else 'fp32'}.engine"
        show(trtdoctor.build(model, engine, force=True, python=python, data=data, shapes=SHAPES, fp16=fp16))


def times(folder, python):
    """On an idle GPU."""
    for engine in sorted(folder.glob("*.engine")):
        print(engine.name, trtdoctor.check(engine, time=True, python=python).to_dict()["timing"]["compute"], flush=True)


def t5(folder, python):
    encoder("flan-t5-small-encoder", folder, python, (True, False))


def healthy(folder, python):
    encoder("minilm", folder, python, (True,))


def command(folder, python):
    """Runs the command that `check` prints, and verifies its engine. trtexec must be on PATH."""
    model = folder / "flan-t5-small-encoder.onnx"
    data = model.with_suffix(".npz")
    report = trtdoctor.check(model, data=data, shapes=SHAPES, fp16=True, python=python, trial=False)
    subprocess.run([*shlex.split(report.command), "--duration=0"], stdout=subprocess.DEVNULL, check=True)
    options = ["--verify", "--data", data, "--shapes", SHAPES, *(["--python", python] if python else [])]
    subprocess.run(["trtdoctor", "check", model, model.with_suffix(".engine"), *options])


def detections(outputs, least):
    powers = np.exp(outputs["logits"][0] - outputs["logits"][0].max(axis=1, keepdims=True))
    scores = (powers / powers.sum(axis=1, keepdims=True))[:, :-1]
    return [(each.argmax(), box) for each, box in zip(scores, outputs["boxes"][0], strict=True) if each.max() >= least]


def overlap(one, other):
    low, high = (
        np.maximum(one[:2] - one[2:] / 2, other[:2] - other[2:] / 2),
        np.minimum(one[:2] + one[2:] / 2, other[:2] + other[2:] / 2),
    )
    shared = np.clip(high - low, 0, None).prod()
    return shared / (one[2:].prod() + other[2:].prod() - shared)


def detr(folder, python):
    """A detection is kept if the engine has one of its class that overlaps it by half, at a score of 0.5 or more."""
    path, engine = folder / "detr-resnet-50.onnx", folder / "detr.engine"
    images = {f"image_{key}": value for key, value in IMAGENET.items()}
    quantized, data = path.with_suffix(".int8.onnx"), folder / "calibration"
    if not quantized.exists():
        flags = [f"--image-{key}={','.join(map(str, value))}" for key, value in IMAGENET.items()]
        subprocess.run(
            ["trtdoctor", "calibrate", path, "--data", data, *flags, "--target", "8.6", "-o", quantized], check=True
        )
    show(trtdoctor.build(quantized, engine, force=True, python=python, data=data, **images))
    model = read_model(path)
    batches = list(read_batches(DataSource(folder / "evaluation", **IMAGENET), model, read_profile(model, {})))
    outputs, milliseconds = run_engine(path, engine, batches, python)
    expected = list(map(Runner(path).run, batches))
    for least in (0.9, 0.7, 0.5):
        kept = [
            any(kind == other and overlap(box, place) >= 0.5 for other, place in detections(got, 0.5))
            for wanted, got in zip(expected, outputs, strict=True)
            for kind, box in detections(wanted, least)
        ]
        print(f"INT8 keeps {sum(kept)} of {len(kept)} detections from {least}, in {milliseconds:.2f} ms", flush=True)


def piper(folder, python):
    """With its noise scaled to zero, so that the engine's speech can be compared with the original's."""
    data = folder / "piper.quiet.npz"
    phonemes = np.random.default_rng(0).integers(3, 60, (1, 64))
    np.savez(data, input=phonemes, input_lengths=np.array([64]), scales=np.float32([0, 1, 0]))
    sizes = [f"--{end}Shapes=input:1x{size},input_lengths:1" for end, size in {"min": 8, "opt": 64, "max": 128}.items()]
    options = ["--max-length", "2048", "--data", data, "--force", *sizes, *(["--python", python] if python else [])]
    subprocess.run(["trtdoctor", "build", folder / "piper.onnx", "-o", folder / "piper.engine", *options], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", type=Path)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_intermixed_args()
    for part in (t5, command, healthy, detr, piper, times):
        if part.__name__ in options.parts or not options.parts:
            start = time.monotonic()
            part(options.folder, options.python)
            print(f"{part.__name__} took {time.monotonic() - start:.0f} s\n", flush=True)
