"""The layers that TensorRT's parser makes of a model's nodes, and how a build names them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec.structs import replace

from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model, Node, Origin, Tensor
from trtdoctor.facts.narrowing import data_of
from trtdoctor.facts.target import Target
from trtdoctor.tables.flags import trtexec_span

_MAKE_NO_ARITHMETIC = ("Constant", "Shape", "Size")
_HOLD_THEIR_WEIGHTS = ("BatchNormalization", "Conv", "ConvTranspose", "InstanceNormalization")
_LARGEST_CONSTANT = 16384


def layer_name(node: Node) -> str:
    """That of the node's main layer. The parser's helper layers, such as broadcasts, have other names."""
    output = node.output(0)
    return node.name or (f"node_of_{output.name}" if output else "")


def named_nodes(patterns: Iterable[str], model: Model) -> list[Node]:
    """The nodes that `--keep-fp32` means: each word is a label, or else a pattern as for file names."""
    found: list[Node] = []
    for pattern in patterns:
        exact = model.by_label.get(pattern)
        found += [exact] if exact else [node for node in model.nodes if fnmatchcase(node.label, pattern)]
    return list(dict.fromkeys(found))


def has_wildcards(build: Build, target: Target | None) -> bool:
    return build.tool != "polygraphy" and (target is None or target.matches(trtexec_span("has_wildcards")))


def matches(pattern: str, name: str, *, wildcards: bool) -> bool:
    """As trtexec does it: only the first `*` is special, and before 9.0 only if it stands alone."""
    start, star, end = pattern.partition("*")
    if star and wildcards:
        return name.startswith(start) and name[len(start) :].endswith(end)
    return pattern in (name, "*")


def type_for(name: str, types: Mapping[str, str], *, wildcards: bool) -> str | None:
    """An exact name beats a pattern. Among patterns that disagree, trtexec's choice is left to chance."""
    if name in types:
        return types[name]
    found = {kind for pattern, kind in types.items() if "*" in pattern and matches(pattern, name, wildcards=wildcards)}
    return found.pop() if len(found) == 1 else None


def kept_in_fp32(build: Build, model: Model, target: Target | None) -> frozenset[Node]:
    """The nodes that this build already holds in FP32, by `--keep-fp32` or by its command's layer flags."""
    kept = set(named_nodes(build.keep_fp32, model))
    if build.constraints == "none" or not build.layer_precisions:
        return frozenset(kept)
    wildcards = has_wildcards(build, target)
    for node in model.nodes:
        types = build.layer_precisions if _computes_floats(node) else build.layer_output_types
        if type_for(layer_name(node), types, wildcards=wildcards) == "fp32":
            kept.add(node)
    # No flag can name a node that makes no floating-point layer, so nothing is missing for those.
    return frozenset(kept | {node for node in model.nodes if kept and not has_float_layer(node)})


def with_layer_flags(build: Build, model: Model) -> Build:
    """Turns `keep_fp32` into layer precisions and output types. What no flag can name stays in `keep_fp32`."""
    nodes = [node for node in named_nodes(build.keep_fp32, model) if has_float_layer(node)]
    if not nodes:
        return replace(build, keep_fp32=())
    uses = Counter(map(layer_name, model.nodes))  # the parser numbers a name that repeats
    read, makers = _constants_of(nodes, model)
    names = {node: name for node in (*nodes, *makers) if uses[name := layer_name(node)] == 1 and _can_be_spelt(name)}
    precisions = {name: "fp32" for node, name in names.items() if _computes_floats(node)}
    outputs = {name: "fp32" for node, name in names.items() if _gives_floats(node)}
    constants = {each.name: "fp32" for each in read if each.name not in uses and _can_be_spelt(each.name)}
    return replace(
        build,
        keep_fp32=tuple(node.label for node in nodes if node not in names),
        layer_precisions={**build.layer_precisions, **precisions, **constants},
        layer_output_types={**build.layer_output_types, **outputs, **constants},
        constraints="obey",
    )


def _constants_of(nodes: Iterable[Node], model: Model) -> tuple[list[Tensor], list[Node]]:
    """The constants that these nodes read and that 16 bits would change, and the nodes that they pass through.

    Each is a layer of its own, named like the tensor. Measured on 8.6: left free, it is rounded to FP16 although its
    reader stays in FP32, which moved the position buckets of T5. The rounding of a large matrix averages out.
    """
    constants: dict[Tensor, None] = {}
    makers: dict[Node, None] = {}
    waiting = [each for node in nodes if node.op not in _HOLD_THEIR_WEIGHTS for each in data_of(node)]
    for tensor in waiting:
        if tensor.origin > Origin.FOLDED or not _is_float(tensor) or (tensor.volume or 0) > _LARGEST_CONSTANT:
            continue
        if tensor.origin < Origin.FOLDED:
            constants |= {} if _is_exact_in_halves(tensor) else {tensor: None}
        elif (maker := model.producers.get(tensor)) and maker not in makers:
            makers[maker] = None
            waiting += data_of(maker)
    return list(constants), list(makers)


def _is_exact_in_halves(tensor: Tensor) -> bool:
    """Eight bits of precision and FP16's range suit both FP16 and BF16."""
    parts = map(math.frexp, tensor.values or [math.nan])
    return all((fraction * 256).is_integer() and abs(exponent) < 14 for fraction, exponent in parts)


def _can_be_spelt(name: str) -> bool:
    return not set(name) & set(",'")


def has_float_layer(node: Node) -> bool:
    return _computes_floats(node) or _gives_floats(node)


def _computes_floats(node: Node) -> bool:
    return node.op not in _MAKE_NO_ARITHMETIC and not node.bodies and any(map(_is_float, node.inputs))


def _gives_floats(node: Node) -> bool:
    outputs = list(filter(None, node.outputs))
    return node.op not in _MAKE_NO_ARITHMETIC and not node.bodies and bool(outputs) and all(map(_is_float, outputs))


def _is_float(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype in ("float32", "float64", None)
