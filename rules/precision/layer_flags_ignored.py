"""A flag that names layers has no effect, so they do not get the precision that was meant.

## Why it matters
trtexec passes over a name that matches no layer, without a word. Before TensorRT 9 it has no patterns except a lone
`*`, and later only the first `*` of a name counts. Without `--precisionConstraints` both layer flags do nothing.

## Fix
Use the ONNX nodes' own names, and add `--precisionConstraints=obey`. The report's closing command spells out patterns.

## Limits
From trtexec's source, 8.4 to 10.16. Names that the parser makes up for helper layers are not checked.
"""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from trtdoctor.common.text import did_you_mean, listed
from trtdoctor.facts.build import Build
from trtdoctor.facts.command import Command, Edit
from trtdoctor.facts.layers import has_float_layer, has_wildcards, layer_name, matches, named_nodes
from trtdoctor.facts.model import Model, Origin
from trtdoctor.facts.target import Target
from trtdoctor.findings import Confidence, Evidence, Finding, Severity
from trtdoctor.tables.flags import Role

_HELPERS = ("(Unnamed Layer", "ONNXTRT_")
_ROLES: tuple[Role, ...] = ("layer_precisions", "layer_output_types")


def check(build: Build, target: Target, model: Model | None, command: Command | None) -> Iterator[Finding]:
    if model and (unknown := [name for name in build.keep_fp32 if not named_nodes([name], model)]):
        hint = did_you_mean(unknown[0], model.by_label)
        quote = Evidence("options", f"--keep-fp32 {unknown[0]}")
        yield _finding(
            f"the model has no node {listed(unknown)}",
            quote,
            "nothing is kept in FP32 by it",
            f"use a node's name{hint}",
        )
    if command is None or build.strongly_typed or not (given := command.every(*_ROLES)):
        return
    if not command.name_for("layer_precisions", target):
        return  # flag-not-in-release says so
    if build.constraints == "none" and (flag := command.name_for("constraints", target)):
        edit = Edit(command.every("constraints"), (command.flag("constraints", "obey"),))
        why = "without a constraint, the builder is free to ignore it"
        yield _finding(
            f"{given[0].name} does nothing without {flag}", given[0].evidence, why, command.advice(edit), edit
        )
    for role in _ROLES:
        if model and (argument := command.first(role)):
            yield from _unmatched(
                getattr(build, role), role, argument.evidence, model, command, has_wildcards(build, target)
            )


def _unmatched(
    types: Mapping[str, str], role: Role, quote: Evidence, model: Model, command: Command, wildcards: bool
) -> Iterator[Finding]:
    names = {*map(layer_name, model.nodes), *(tensor.name for tensor in model.tensors if tensor.origin < Origin.FOLDED)}
    idle = [
        name
        for name in types
        if name not in names and not name.startswith(_HELPERS)
        if "*" not in name or not any(matches(name, each, wildcards=wildcards) for each in names)
    ]
    floats = [layer_name(node) for node in model.nodes if has_float_layer(node)]
    meant = {
        name: found for name in idle if "*" in name and (found := [each for each in floats if fnmatchcase(each, name)])
    }
    if meant:
        entries = [f"{each}:{kind}" for name, kind in types.items() for each in meant.get(name, [name])]
        why = "only the first * of a name is a wildcard" if wildcards else f"this {command.tool} takes exact names only"
        fix = "name each layer, as the command at the end of this report does"
        edit = Edit(command.every(role), (command.listing(role, entries),))
        yield _finding(f"the pattern {listed(meant)} matches no layer", quote, why, fix, edit)
    if unknown := [name for name in idle if name not in meant]:
        why = "a name that matches no layer is passed over; the fused names of a built engine do not count"
        yield _finding(
            f"the model has no layer {listed(unknown)}",
            quote,
            why,
            f"use a node's name{did_you_mean(unknown[0], floats)}",
        )


def _finding(what: str, quote: Evidence, why: str, fix: str, *edits: Edit) -> Finding:
    return Finding(
        severity=Severity.WARNING,
        what=what,
        evidence=(quote,),
        why=why,
        fix=fix,
        confidence=Confidence.HIGH,
        basis="read from the build's flags and from trtexec's source",
        changes=edits,
    )
