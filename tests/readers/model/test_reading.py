import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.models import convnet, model
from trtdoctor.common import wire
from trtdoctor.common.errors import UsageError
from trtdoctor.facts.file import FileKind
from trtdoctor.readers.model import constants, graphs, read_model

PATH = Path("model.onnx")


def read(proto):
    PATH.write_bytes(proto if isinstance(proto, bytes) else proto.SerializeToString())
    return read_model(PATH)


def holding(tensor):
    proto = model("(float[1] x) => (y) { y = Identity(w) }")
    proto.graph.initializer.append(tensor)
    return proto


def elements(tensor):
    return np.concatenate(list(tensor.weights.chunks()))


@pytest.mark.parametrize("count", [6, 3000])
@pytest.mark.parametrize("storage", ["raw", "typed", "external", "constant node"])
@pytest.mark.parametrize("dtype", ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "INT64", "INT8", "BOOL", "INT4"])
def test_weights_read_back_however_they_are_stored(dtype, storage, count):
    data_type = getattr(TensorProto, dtype)
    array = (np.arange(count) % 7).astype(helper.tensor_dtype_to_np_dtype(data_type))
    tensor = helper.make_tensor("w", data_type, [count], array)
    tensor = tensor if storage == "typed" else numpy_helper.from_array(array, "w")
    proto = holding(tensor)
    if storage == "constant node":
        del proto.graph.initializer[:]
        proto.graph.node.insert(0, helper.make_node("Constant", [], ["w"], value=tensor))
    onnx.save(proto, PATH, save_as_external_data=storage == "external", location="w.data", size_threshold=0)
    found = read_model(PATH).nodes[-1].input(0)
    assert elements(found).tolist() == array.tolist()
    assert found.values == (tuple(array.tolist()) if count <= constants.MOST_VALUES else None)


def field(number, length):
    return wire._header(number, length)


@pytest.mark.parametrize("signal", ["float[1,64]", "float[1,64,1]"])
def test_shapes_are_followed_through_an_stft_as_pytorch_writes_it(signal):
    text = f'({signal} x) => (y) {{ z = STFT<onesided=1>(x, step, "", size) y = Abs(z) }}'
    found = read(model(text, opset=17, weights={"step": np.int64(8), "size": np.int64(16)}))
    assert found.graph.outputs[0].shape == (1, 7, 9, 2)


def test_an_array_written_one_element_at_a_time():
    head = TensorProto(name="w", data_type=TensorProto.INT64, dims=[5000]).SerializeToString()
    tensor = head + b"\x38\x05" * 5000
    graph = field(5, len(tensor)) + tensor
    found = read(model("() => (y) { y = Identity(w) }").SerializeToString() + field(7, len(graph)) + graph)
    assert elements(found.graph.initializers[0]).tolist() == [5] * 5000


def write_with_hole(size, dims):
    """A model whose last tensor is `size` bytes that take no room on disk."""
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims).SerializeToString() + field(9, size)
    graph = field(5, len(tensor) + size) + tensor
    with PATH.open("wb") as file:
        file.write(model("() => (y) { y = Relu(w) }").SerializeToString() + field(7, len(graph) + size) + graph)
        file.truncate(file.tell() + size)


def peak_while(action):
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dims", [[3 << 28], [1]], ids=["over 2 GB", "claims one element"])
def test_weights_stay_on_disk(dims):
    write_with_hole(3 << 30, dims)
    found, peak = peak_while(lambda: read_model(PATH))
    assert found.weight_bytes == 3 << 30
    assert peak < 8 << 20


def external(location, dims=(4,), offset=0):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value=str(offset))
    return holding(tensor)


def test_external_data_past_4_gb():
    with open("w.data", "wb") as file:
        file.seek(5 << 30)
        file.write(np.arange(4, dtype=np.float32).tobytes())
    assert read(external("w.data", offset=5 << 30)).graph.initializers[0].values == (0, 1, 2, 3)


@pytest.mark.parametrize("location", ["../w.data", "a/../../w.data", "/w.data", "..\\w.data", "C:\\w.data"])
def test_external_data_cannot_leave_the_folder(location):
    found = read(external(location))
    assert found.external_files[0].outside
    assert found.graph.initializers[0].weights is None


@pytest.mark.parametrize("location", ["", ".", "a\0b", "x" * 5000], ids=["empty", "folder", "null", "long"])
def test_an_impossible_location_is_a_missing_file(location):
    assert read(external(location)).external_files[0].size is None


def test_a_cut_off_file_says_how_long_it_should_be():
    whole = convnet().SerializeToString()
    found = read(whole[:5000])
    assert found.kind is FileKind.CUT_OFF
    assert "5,000 bytes" in found.detail


def test_too_much_besides_weights_is_refused_unread():
    with PATH.open("wb") as file:
        file.write(convnet().SerializeToString() + field(6, wire.MOST_STRUCTURE))
        file.truncate(file.tell() + wire.MOST_STRUCTURE)

    def refused():
        with pytest.raises(UsageError, match="besides weights"):
            read_model(PATH)

    assert peak_while(refused)[1] < 8 << 20


@pytest.mark.parametrize(("module", "limit"), [(wire, "MOST_FIELDS"), (graphs, "MOST_NODES")])
def test_too_many_parts_are_refused(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 500)
    chain = " ".join(f"x{n + 1} = Relu(x{n})" for n in range(501))
    with pytest.raises(UsageError, match="more than 500"):
        read(model(f"(float[1] x0) => (x501) {{ {chain} }}"))


def test_too_many_axes_are_refused():
    with pytest.raises(UsageError, match="axes"):
        read(holding(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1 << 62] * 100_000)))


def nested(depth):
    graph = field(10, 5000) + b"x" * 5000
    for _ in range(depth):
        for number in (6, 5, 1):  # an attribute's graph, a node's attribute, a graph's node
            graph = field(number, len(graph)) + graph
    return b"\x08\x08" + field(7, len(graph)) + graph


def test_deep_nesting_is_refused():
    assert len(read(nested(20)).nodes) == 20
    with pytest.raises(UsageError, match="nest"):
        read(nested(2000))


def calling(calls):
    """`calls` names what each function calls."""
    proto = model("(float[1] x) => (y) { y = local.f0(x) }", imports=', "local": 1')
    for number, callees in enumerate(calls):
        nodes = [helper.make_node(f"f{callee}", ["x"], [f"y{at}"], domain="local") for at, callee in enumerate(callees)]
        nodes.append(helper.make_node("Relu", ["x"], ["y"]))
        proto.functions.append(helper.make_function("local", f"f{number}", ["x"], ["y"], nodes, proto.opset_import))
    return proto


@pytest.mark.parametrize(
    "calls", [[[0]], [[1], [0]], [*([n + 1] * 10 for n in range(30)), []]], ids=["itself", "each other", "bomb"]
)
def test_functions_without_end_are_refused(calls):
    with pytest.raises(UsageError, match="limit"):
        read(calling(calls))


def test_one_bad_model_does_not_stop_the_rest(cli):
    Path("bad.onnx").write_bytes(calling([[0]]).SerializeToString())
    Path("good.onnx").write_bytes(convnet().SerializeToString())
    run = cli("check", "bad.onnx", "good.onnx", "--target", "8.6", "--no-trial", "--format", "json")
    assert run.status == 2
    assert "likely-builds" in [report["verdict"] for report in run.reports]


@pytest.mark.parametrize(("size", "fires"), [(3 << 30, True), (1 << 30, False)])
def test_one_file_over_2_gb_is_an_error(check, size, fires):
    write_with_hole(size, [size // 4])
    assert bool(check(PATH).findings("model-over-2gb")) is fires
