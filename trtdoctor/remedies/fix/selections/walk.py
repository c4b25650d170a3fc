"""Follows the selected rows through the graph, and rewrites each node that would mix them with the others."""

import onnx_ir as ir

from trtdoctor.facts.data_sizes import SELECTING
from trtdoctor.facts.model import Node, Origin, Tensor
from trtdoctor.remedies.fix._editing import CannotRepair, Job, attribute, input_of, is_used
from trtdoctor.remedies.fix.operators.terms import FLOAT, INT64, Shared, Term, Writer
from trtdoctor.remedies.fix.selections.masks import dealt_out, one_value, root_of, size_by_masks
from trtdoctor.remedies.fix.selections.passing import axes_of, axis_after
from trtdoctor.remedies.fix.selections.rows import LOWEST, Rows, packed
from trtdoctor.remedies.fix.selections.suppression import suppress

MOST_ROUNDS = 4096
_UNBOUNDED = 2**31 - 1
_NEUTRAL = {
    "ReduceMax": LOWEST, "ReduceMin": -LOWEST, "ReduceProd": 1, "ReduceLogSumExp": LOWEST, "Softmax": LOWEST,
    "LogSoftmax": LOWEST, "ReduceSum": 0, "ReduceMean": 0, "ReduceL1": 0, "ReduceL2": 0, "ReduceSumSquare": 0,
}  # fmt: skip
_RELAYING = ("Cast", "Concat", "Gather", "Reshape", "Slice", "Squeeze", "Unsqueeze")


class Walk:
    """Shapes now give the full size where they gave the number of selected rows, which suits all that they size."""

    def __init__(self, job: Job) -> None:
        self._job, self._shared = job, Shared()
        self.rows: dict[str | None, Rows] = {}
        """By the tensor's name."""
        self._counts: set[str | None] = set()
        self._masks: dict[str | None, str | None] = {}
        """By the name of the NonZero that lists it."""
        self.loops = 0

    def run(self) -> None:
        listing = (node for node in self._job.model.graph if node.op_type == "NonZero")
        self._masks = {node.name: root_of(node.inputs[0]).name for node in listing}
        size_by_masks(self._job, set(self._masks.values()))
        for node in list(self._job.model.graph):
            facts = self._job.facts.by_label.get(node.name or "")
            if facts is None:  # a size that was just written, or the Identity that ends an inlined branch
                if node.op_type == "Identity" and (source := node.inputs[0]) and (rows := self.rows.get(source.name)):
                    self.rows[node.outputs[0].name] = rows
                continue
            selected = {
                at: self.rows[each.name] for at, each in enumerate(node.inputs) if each and each.name in self.rows
            }
            self._follow_counts(node, facts, bool(selected))
            if node.op_type in SELECTING or (selected and node.op_type not in ("Shape", "Size")):
                self._rewrite(Writer(self._job.model, node, None, self._shared), facts, selected)
            elif any(
                map(
                    self._selects,
                    (inner for body in facts.bodies.values() for each in body.walk() for inner in each.nodes),
                )
            ):
                raise CannotRepair(f"the selected rows go into the {node.op_type} node {node.name}")

    def _selects(self, node: Node) -> bool:
        return node.op in SELECTING or any(each and each.name in self.rows for each in node.inputs)

    def _follow_counts(self, node: ir.Node, facts: Node, selected: bool) -> None:
        result = facts.output(0)
        reads = any(each and each.name in self._counts for each in node.inputs)
        if result and (selected if node.op_type in ("Shape", "Size") else reads and result.origin is Origin.SHAPE):
            is_fixed = result.values is not None and all(isinstance(each, int | float) for each in result.values)
            if not is_fixed and result.volume is not None:
                self._counts.add(result.name)
                if "float" in (result.dtype or "") or node.outputs[0].is_graph_output():
                    raise CannotRepair(f"the model computes with the number of selected rows, in {node.name}")

    def _rewrite(self, write: Writer, facts: Node, selected: dict[int, Rows]) -> None:
        node, rows, axes = write.build.node, selected.get(0), axes_of(facts)
        along = rows if rows and axes and rows.axis in axes else None
        index = selected.get(1)
        match node.op_type:
            case "NonZero":
                self._non_zero(write, facts, rows)
            case "NonMaxSuppression":
                self._suppression(write, facts, index)
            case "GatherND" if index and index.everywhere and not attribute(node, "batch_dims"):
                data, depth = write.of(node.inputs[0]), _rank(facts.input(0)) - _rank(facts.output(0)) + 1
                self._replace(
                    write, data.reshape(-1, *map(data.size, range(depth, _rank(facts.input(0))))), index.on(0)
                )
            case "ScatterND" | "ScatterElements" if index and index.axis == 0 and not attribute(node, "axis"):
                self._scatter(write, facts, index, rows, self._new_rows(node, index))
            case "ScatterND" if index and index.axis < _rank(facts.input(1)) - 1:
                self._scatter(write, facts, index, rows, self._new_rows(node, index))
            case "Reshape" if rows and axis_after(facts, 0, rows.axis) is None and _are_updates(node.outputs[0]):
                pass  # `_new_rows` looks through it
            case "Gather" | "GatherND" if index and rows and (along or node.op_type == "GatherND"):
                self._pass(write, facts, {1: index})
            case "Gather" | "GatherND" if rows and (along or node.op_type == "GatherND") and not index:
                raise CannotRepair(f"{node.name} picks from the selected rows by their numbers")
            case "ScatterElements" if rows and rows.axis != attribute(node, "axis", 0) % _rank(facts.input(0)):
                self.rows[node.outputs[0].name] = rows
            case "ScatterElements" if (new := selected.get(2)) and new.axis != attribute(node, "axis", 0) % _rank(
                facts.input(0)
            ):
                self.rows[node.outputs[0].name] = new
            case "Concat" if any(axes == [each.axis] for each in selected.values()):
                self._concat(write, selected)
            case "Slice" if along and len(axes or ()) == 1:
                self._slice(write, facts, along)
            case "Split" if along and len(node.outputs) == 1:
                self._replace(write, write.of(node.inputs[0]), along)
            case "TopK" if along and _rank(facts.input(0)) == 1:
                self._top(write, along)
            case "Pad" if (
                rows and input_of(node, 2) is None and (pads := facts.input(1)) and (pads.values or (1,))[0] == 0
            ):
                tensor, rows = packed(write.of(node.inputs[0]), rows)
                node.replace_input_with(0, rows.filled(tensor, _rank(facts.input(0)), 0).value)
            case op if along and op in _NEUTRAL:
                self._along(write, facts, along)
            case _:
                self._pass(write, facts, selected)

    def _along(self, write: Writer, facts: Node, rows: Rows) -> None:
        """The rows that do not count get a value that changes nothing."""
        node = write.build.node
        tensor = rows.filled(write.of(node.inputs[0]), _rank(facts.input(0)), _NEUTRAL[node.op_type])
        if node.op_type == "ReduceMean":
            valid = write.of(rows.valid.value, FLOAT)
            tensor = tensor * (valid.size(0).cast(FLOAT) / valid.reduce("Sum")).cast(tensor.dtype)
        node.replace_input_with(0, tensor.value)
        if not node.op_type.startswith("Reduce"):
            self.rows[node.outputs[0].name] = rows.on(rows.axis)

    def _pass(self, write: Writer, facts: Node, selected: dict[int, Rows]) -> None:
        node = write.build.node
        found = {axis_after(facts, position, rows.axis) for position, rows in selected.items()}
        if len(found) != 1 or (axis := found.pop()) is None:
            raise CannotRepair(f"the {node.op_type} node {node.name} may mix the selected rows with the others")
        position, rows = next(iter(selected.items()))
        if len({each.packed for each in selected.values()}) > 1:
            raise CannotRepair(f"the {node.op_type} node {node.name} joins rows that stand in different orders")
        result = Rows(axis, rows.valid, rows.packed, rows.everywhere and node.op_type == "Transpose", rows.source)
        if node.op_type in ("Reshape", "Flatten"):  # one row may become several
            source = write.of(node.inputs[position])
            twin = write.node(
                node.op_type,
                *(write.of(each) for each in node.inputs),
                **{name: each.value for name, each in node.attributes.items()},
            )
            size = twin.size(axis)
            valid = write.of(rows.valid.value, FLOAT).gather(write.arange(size) * source.size(rows.axis) // size)
            self._replace(write, twin, Rows(axis, valid, rows.packed, source=rows.source))
        else:
            self.rows.update({each.name: result for each in node.outputs})

    def _replace(self, write: Writer, result: Term, rows: Rows | None) -> None:
        if rows:
            self.rows[write.build.node.outputs[0].name] = rows
        write.build.replace(result.value)

    def _non_zero(self, write: Writer, facts: Node, rows: Rows | None) -> None:
        mask, rank = write.of(write.build.node.inputs[0]), _rank(facts.input(0))
        chosen = mask if mask.dtype == ir.DataType.BOOL else abs(mask.cast(FLOAT)) > 0
        valid = (rows.filled(chosen, rank, 0) if rows else chosen).cast(FLOAT).reshape(-1)
        sizes, position = [mask.size(axis) for axis in range(rank)], write.arange(valid.size(0))
        places = [position // write.product(sizes[axis + 1 :]) % sizes[axis] for axis in range(rank)]
        self._replace(
            write, write.stack(places), Rows(1, valid, everywhere=True, source=self._masks[write.build.node.name])
        )

    def _suppression(self, write: Writer, facts: Node, rows: Rows | None) -> None:
        node = write.build.node
        boxes, scores = write.of(node.inputs[0], FLOAT), write.of(node.inputs[1], FLOAT)
        shape = (facts.inputs[1].shape if facts.inputs[1] else None) or ()
        alone = shape[:2] == (1, 1)
        limits = [int(self._job.constant(input_of(node, 2)).item()), *([self._wanted(facts)] if alone else [])]
        given = shape[2] if shape and isinstance(shape[2], int) else _UNBOUNDED
        if (most := min(*limits, given)) > MOST_ROUNDS and rows is None:
            raise CannotRepair(f"{node.name} would become a loop of {most:,} rounds; the limit is {MOST_ROUNDS:,}")
        settings = [write.of(each, FLOAT) if (each := input_of(node, at)) else None for at in (3, 4)]
        picks, found = suppress(write, boxes, rows.filled(scores, 3, LOWEST) if rows else scores, most, *settings)
        self.loops += 1
        self._replace(write, picks, Rows(0, found.valid, packed=alone))

    def _wanted(self, node: Node) -> int:
        """How many of a result's first rows are ever read."""
        users = self._job.facts.users(node)
        if len(users) == 1 and node.output(0) not in self._job.facts.graph.outputs:
            if users[0].op == "Slice" and axes_of(users[0]) == [0]:
                return _first_rows(users[0]) or _UNBOUNDED
            if users[0].op in ("Squeeze", "Identity", "Cast") or (users[0].op == "Gather" and axes_of(users[0]) == [1]):
                return self._wanted(users[0])
        return _UNBOUNDED

    def _new_rows(self, scatter: ir.Node, index: Rows) -> Rows | None:
        """Those of the updates. For `x[:, mask] = values`, TorchScript flattens them and shapes them like the index."""
        updates = scatter.inputs[2]
        if (new := self.rows.get(updates.name if updates else None)) is None:
            flattened = self.rows.get(root_of(updates, ("Reshape",)).name)
            new = flattened and flattened.on(index.axis)
            if new and not (index.source and new.source == index.source):
                raise CannotRepair(f"{scatter.name} is given rows that another mask selected")
        same_places = (new.axis, new.source) == (index.axis, index.source) if new else one_value(self._job, updates)
        if index.axis and not same_places:
            raise CannotRepair(f"{scatter.name} deals values out along an axis that is not the first")
        return new

    def _scatter(self, write: Writer, facts: Node, index: Rows, rows: Rows | None, new: Rows | None) -> None:
        node = write.build.node
        data, indices, updates = map(write.of, node.inputs)
        rank, valid = _rank(facts.input(0)), write.of(index.valid.value, FLOAT)
        overwrites = index.everywhere and node.op_type == "ScatterND" and attribute(node, "reduction", "none") == "none"
        single = one_value(self._job, node.inputs[2]) if overwrites and not new else None
        if index.source and new and new.source != index.source and new.axis == 0:
            updates = dealt_out(packed(updates, new)[0], index)
        elif index.source and not (new or single or index.axis):
            updates = dealt_out(updates, index)
        if overwrites:
            sizes, depth = [data.size(axis) for axis in range(rank)], rank - _rank(facts.input(2)) + 1
            mask = valid.reshape(*sizes[:depth], *[1] * (rank - depth)) > 0.5
            self._replace(
                write, (write.of(single).reshape() if single else updates.reshape(*sizes)).where(mask, data), rows
            )
            return
        # The rows that do not count go to a spare one.
        count, mask = data.size(0), index.mask(write, _rank(facts.input(1)))
        spare = count
        if node.op_type == "ScatterND":
            spare = write.arange(indices.size(-1)).equals(0).cast(INT64) * count
        settings = {name: each.value for name, each in node.attributes.items()}
        longer = write.concat([data, data.first(1, 0)], 0)
        scattered = write.node(node.op_type, longer, indices.cast(INT64).where(mask, spare), updates, **settings)
        self._replace(write, scattered.first(count, 0), rows or (self.rows.get(self._sizer(node.inputs[0]))))

    def _sizer(self, value: ir.Value | None) -> str | None:
        """The selected tensor whose number of rows sizes a filled one."""
        waiting = [value]
        for each in waiting:
            if each and each.name in self.rows:
                return each.name
            if (
                each
                and (maker := each.producer())
                and maker.op_type in (*_RELAYING, "ConstantOfShape", "Expand", "Shape")
            ):
                waiting += maker.inputs[-1:] if maker.op_type == "Expand" else maker.inputs[:1]
        return None

    def _concat(self, write: Writer, selected: dict[int, Rows]) -> None:
        node, axis = write.build.node, next(iter(selected.values())).axis
        parts = []
        for position, value in enumerate(node.inputs):
            rows = selected.get(position) or self.rows.get(self._sizer(value))
            parts.append(
                write.of(rows.valid.value, FLOAT) if rows else write.term(1.0).expand(write.of(value).size(axis))
            )
        alone = len(parts) == 1 and selected[0].packed
        self.rows[node.outputs[0].name] = Rows(axis, write.concat(parts, 0), alone)

    def _slice(self, write: Writer, facts: Node, rows: Rows) -> None:
        tensor, most = write.of(write.build.node.inputs[0]), _first_rows(facts)
        if most is None and not self._is_a_size(facts.input(2)):
            raise CannotRepair(f"the Slice node {facts.label} does not take the first of the selected rows")
        self._replace(write, *((tensor, rows) if most is None or most >= _UNBOUNDED else packed(tensor, rows, most)))

    def _is_a_size(self, tensor: Tensor | None) -> bool:
        """As in `values[: len(indices)]`."""
        while tensor and (maker := self._job.facts.producers.get(tensor)):
            if maker.op not in _RELAYING:
                return maker.op == "Shape"
            tensor = maker.input(0)
        return False

    def _top(self, write: Writer, rows: Rows) -> None:
        node = write.build.node
        largest = attribute(node, "largest", 1)
        values = rows.filled(write.of(node.inputs[0]), 1, LOWEST if largest else -LOWEST)
        best, positions = write.build.several("TopK", values.value, node.inputs[1], outputs=2, largest=largest)
        kept = Rows(
            0,
            write.of(rows.valid.value, FLOAT).gather(write.of(write.build("Identity", positions), INT64)),
            packed=True,
        )
        self.rows.update({each.name: kept for each in node.outputs if is_used(each)})
        write.build.replace(best, positions)


def _are_updates(value: ir.Value) -> bool:
    """Whether nothing reads it but a ScatterND, as its updates, perhaps through further reshapes."""
    return not value.is_graph_output() and all(
        (user.op_type, at) == ("ScatterND", 2)
        or ((user.op_type, at) == ("Reshape", 0) and _are_updates(user.outputs[0]))
        for user, at in value.uses()
    )


def _rank(tensor: Tensor | None) -> int:
    if tensor is None or tensor.rank is None:
        raise CannotRepair(f"the rank of {tensor.name if tensor else 'an input'} is not known")
    return tensor.rank


def _first_rows(node: Node) -> int | None:
    """For a Slice like `[:300]`, that number."""
    start, end, step = ((each.values or (None,))[0] if (each := node.input(at)) else 1 for at in (1, 2, 4))
    return end if start == 0 and step == 1 and isinstance(end, int) and end >= 0 else None
