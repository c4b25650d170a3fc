"""Loads a model's graph alone. Its weights become references into the files that hold them, which ONNX Runtime maps."""

import os
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import TensorProto

from trtdoctor.common.wire import LEFT_ON_DISK, Skimmer
from trtdoctor.facts.model import Model
from trtdoctor.numeric.runtime import CannotRun, refuse_mishandled, running


def load_skeleton(model: Model) -> tuple[onnx.ModelProto, Path]:
    """Also gives the folder that the references start from."""
    if not all(file.whole for file in model.external_files):
        raise CannotRun("its weights are not all there")
    refuse_mishandled(model)
    # By their real paths: in Hugging Face's cache, a model and its weights are links into another folder.
    files = {file.location: (model.path.parent / file.location).resolve() for file in model.external_files}
    own = model.path.resolve()
    folder = Path(os.path.commonpath([file.parent for file in files.values() or [own]]))
    with running(), own.open("rb") as file:
        skimmer = Skimmer(file, own.stat().st_size)
        proto = onnx.ModelProto.FromString(skimmer.skim())
        for tensor in _tensors(proto):
            for entry in tensor.external_data:
                if entry.key == "location" and entry.value in files:
                    entry.value = files[entry.value].relative_to(folder).as_posix()
            if not tensor.raw_data.startswith(LEFT_ON_DISK):
                continue
            stored = skimmer.stored[int(tensor.raw_data.removeprefix(LEFT_ON_DISK))]
            if stored.plain and own.is_relative_to(folder):
                _refer(tensor, own.relative_to(folder).as_posix(), *stored.plain)
            else:
                file.seek(stored.message[0])
                tensor.ParseFromString(file.read(stored.message[1] - stored.message[0]))
    return proto, folder


def _refer(tensor: TensorProto, location: str, start: int, end: int) -> None:
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, "offset": start, "length": end - start}.items():
        tensor.external_data.add(key=key, value=str(value))


def graphs_in(holder: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.GraphProto]:
    """The bodies of its nodes, and theirs."""
    for node in holder.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield attribute.g
                yield from graphs_in(attribute.g)


def _tensors(proto: onnx.ModelProto) -> Iterator[TensorProto]:
    tops: list[onnx.GraphProto | onnx.FunctionProto] = [proto.graph, *proto.functions]
    for top in tops:
        for nodes in (top.node, *(graph.node for graph in graphs_in(top))):
            yield from (each.t for node in nodes for each in node.attribute if each.HasField("t"))
        yield from (each for graph in graphs_in(top) for each in graph.initializer)
    yield from proto.graph.initializer
