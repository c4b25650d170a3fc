"""What TensorRT refuses about a graph as a whole. The span of each row is that of the refusal."""

from collections.abc import Mapping

from msgspec import field

from trtdoctor.tables.releases import Span
from trtdoctor.tables.schema import Row, Table


class Most(Span, frozen=True, kw_only=True):
    most: int


class Named(Span, frozen=True, kw_only=True):
    names: tuple[str, ...]


class ShapeTensors(Named, frozen=True, kw_only=True):
    inputs: Mapping[str, tuple[int, ...]]


class Misread(Span, frozen=True, kw_only=True):
    inputs: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


class GraphLimits(Row, frozen=True, kw_only=True):
    rank: Most
    volume: Most
    topk: Most
    local_functions: Span
    function_inputs: Span
    function_outputs: Span
    function_namesakes: Span
    operator_before_function: Span
    plugin_before_function: Span
    plugin_by_namespace: Span
    plugins: Span
    uint8_anywhere: Span
    uint8_between_layers: Named
    uint8_in_importers: Named
    uint8_integer_casts: Span
    int8_at_boundary: Span
    if_shapes: Span
    if_ranks: Span
    blank_outputs: Span
    constant_boolean_outputs: Span
    shape_tensors: ShapeTensors
    more_shape_tensors: Named
    one_hot_sizes: Span
    random_sizes: Span
    convolutions_of_computed_length: Span
    resizes_after_recurrence: Named
    wildcard_of_selection: Span
    sizes_in_loops: Span
    data_dependent_shapes: Named
    misread: tuple[Misread, ...]
    builds_with_unfit_largest_shapes: Span
    shape_checks: Named
    refused_types: tuple[Named, ...]
    malformed_graphs: Span
    unknown_operators: Span
    unknown_plugins: Span
    quantized_operators: Span


GRAPH_LIMITS = Table("graph_limits", GraphLimits)


def graph_limits() -> GraphLimits:
    return GRAPH_LIMITS.content
