"""The layers that TensorRT's parser makes of a model's nodes, and how a build names them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from msgspec.structs import replace

from trtdoctor.facts.build import Build
from trtdoctor.facts.model import Model, Node, Tensor
from trtdoctor.facts.target import Target
from trtdoctor.tables.flags import trtexec_span

_MAKE_NO_ARITHMETIC = ("Constant", "Shape", "Size")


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
    names = {node: name for node in nodes if uses[name := layer_name(node)] == 1 and not set(name) & set(",'")}
    precisions = {name: "fp32" for node, name in names.items() if _computes_floats(node)}
    outputs = {name: "fp32" for node, name in names.items() if _gives_floats(node)}
    return replace(
        build,
        keep_fp32=tuple(node.label for node in nodes if node not in names),
        layer_precisions={**build.layer_precisions, **precisions},
        layer_output_types={**build.layer_output_types, **outputs},
        constraints="obey",
    )


def has_float_layer(node: Node) -> bool:
    return _computes_floats(node) or _gives_floats(node)


def _computes_floats(node: Node) -> bool:
    return node.op not in _MAKE_NO_ARITHMETIC and not node.bodies and any(map(_is_float, node.inputs))


def _gives_floats(node: Node) -> bool:
    outputs = list(filter(None, node.outputs))
    return node.op not in _MAKE_NO_ARITHMETIC and not node.bodies and bool(outputs) and all(map(_is_float, outputs))


def _is_float(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.dtype in ("float32", "float64", None)
