"""Buckets of positions, which an FP16 build moves, become a table of integers."""

import numpy as np
import onnx
import pytest

from support.models import model

F32 = np.float32
SHAPES = ("--minShapes=x:2x4", "--optShapes=x:40x4", "--maxShapes=x:300x4")


def encoder(divisor=2.7725887, whole="bucket = Cast<to=7>(scaled)", exact=8):
    """As in T5: short distances have a bucket each, and longer ones share them."""
    weights = {"w": np.random.default_rng(0).normal(size=(16, 4)).astype(F32), "divisor": F32(divisor)}
    weights |= {"eight": F32(exact), "zero": np.int64(0), "one": np.int64(1), "few": np.int64(exact)}
    return model(
        f"""(float[N,4] x) => (float[N,4] y) {{ sizes = Shape(x) count = Gather(sizes, zero)
            far = Range(zero, count, one) real = Cast<to=1>(far) part = Div(real, eight) log = Log(part)
            share = Div(log, divisor) scaled = Mul(share, eight) {whole} later = Add(bucket, few)
            last = Min(later, most) near = Less(far, few) row = Where(near, far, last) bias = Gather(w, row)
            y = Add(x, bias) }}""",
        opset=17,
        weights={**weights, "most": np.int64(15)},
    )


def operators(path):
    return {node.op_type for node in onnx.load(path).graph.node}


@pytest.mark.parametrize(
    ("divisor", "options", "target", "fires"),
    [
        (2.7725887, ["--fp16"], "8.6", True),
        (2.75, ["--fp16"], "8.6", False),
        (2.7725887, [], "8.6", False),
        (2.7725887, ["--fp16"], "10.3", False),
    ],
)
def test_a_rounded_divisor_is_foreseen(check, divisor, options, target, fires):
    assert bool(check(encoder(divisor), *options, target=target).findings("fp16-moves-buckets")) is fires


@pytest.mark.parametrize(("options", "waits"), [(["--fp16"], True), ([], False)])
@pytest.mark.parametrize(("form", "words"), [("text", "once that is fixed, build"), ("html", "once fixed, build")])
def test_the_closing_command_waits_for_the_repair(cli, options, waits, form, words):
    onnx.save(encoder(), "m.onnx")
    done = cli("check", "m.onnx", "--target", "8.6", "--format", form, *options, *SHAPES)
    assert (done.status, words in done.out) == (0, waits)


@pytest.mark.parametrize("target", ["8.6", "10.3", "11"])
def test_fp16_gets_the_table_on_every_release(cli, check, target):
    onnx.save(encoder(), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "fixed.onnx", "--fp16", "--target", target, *SHAPES)
    assert (done.status, "Log" in operators("fixed.onnx")) == (0, False), done.out
    assert check("fixed.onnx", "--fp16").findings("fp16-moves-buckets") == []


@pytest.mark.parametrize("seed", range(6))
def test_the_table_gives_the_same_buckets(cli, seed):
    random = np.random.default_rng(seed)
    rounding = ("Identity", "Floor", "Ceil")[seed % 3]
    whole = f"level = {rounding}(scaled) bucket = Cast<to=7>(level)"
    onnx.save(encoder(np.log(2.0 ** random.integers(3, 7)), whole, random.integers(2, 9)), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "fixed.onnx", "--also", "tabulate-buckets", "--target", "8.6", *SHAPES)
    assert (done.status, "outputs are identical" in done.out, "Log" in operators("fixed.onnx")) == (0, True, False)


def test_a_wrong_table_is_caught(cli, monkeypatch):
    monkeypatch.setattr("trtdoctor.remedies.fix.tabulate_buckets._FARTHEST", 20)
    onnx.save(encoder(), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "fixed.onnx", "--fp16", "--target", "8.6", *SHAPES)
    assert (done.status, "it changes the outputs" in done.out) == (1, True), done.out


def test_a_real_tensorrt_builds_the_table(cli, rtx):
    onnx.save(encoder(), "m.onnx")
    done = cli("fix", "m.onnx", "-o", "fixed.onnx", "--fp16", "--target", rtx, "--trial", *SHAPES)
    assert ("verdict: builds" in done.out, "Log" in operators("fixed.onnx")) == (True, False), done.out
