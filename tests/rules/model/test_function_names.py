"""The parser finds a local function by its name alone, and after its own operators."""

import pytest

from support.models import model

RULE = "local-function-unsupported"


def calling(calls, *functions):
    """Each function is its domain, its name and its nodes from `a` to `b`."""
    defined = (
        f'<domain: "{domain}", opset_import: ["": 13]> {name} (a) => (b) {{ {nodes} }}'
        for domain, name, nodes in functions
    )
    graph = f"(float[2,2] x) => (float[2,2] y) {{ {calls} }} {' '.join(defined)}"
    return model(graph, imports=', "my": 1, "your": 1')


@pytest.mark.parametrize(
    ("name", "nodes", "target", "expected"),
    [
        ("Gelu", "b = Det(a)", "rtx-1.7", ["warning"]),
        ("Gelu", "b = Relu(a)", "9.3", []),
        ("Sigmoid", "b = Sigmoid(a)", "rtx-1.7", []),
        ("Dropout", "b = Identity(a)", "rtx-1.7", []),
    ],
)
def test_an_operator_takes_the_place_of_a_function(check, name, nodes, target, expected):
    findings = check(calling(f"y = my.{name}(x)", ("my", name, nodes)), target=target).findings()
    assert [(each["rule"], each["severity"]) for each in findings] == [(RULE, severity) for severity in expected]


@pytest.mark.parametrize(("second", "nodes"), [("u = Neg(a) b = Relu(u)", [["F#1"]]), ("u = Exp(a) b = Relu(u)", [])])
def test_the_first_function_of_a_name_serves_both(check, second, nodes):
    proto = calling("t = my.F(x) y = your.F(t)", ("my", "F", "t = Exp(a) b = Relu(t)"), ("your", "F", second))
    assert [each["nodes"] for each in check(proto, target="10.3").findings(RULE)] == nodes


@pytest.mark.parametrize(
    ("target", "attributes", "parsed"),
    [
        ("10.6", "", True),
        ("10.7", "", False),
        ("10.14", "", False),
        ("10.15", "", True),
        ("10.15", '<plugin_namespace="">', False),
    ],
)
def test_a_plugin_takes_the_place_of_a_function_in_some_releases(check, target, attributes, parsed):
    proto = calling(f"y = my.ROIAlign_TRT{attributes}(x)", ("my", "ROIAlign_TRT", "b = Bernoulli(a)"))
    assert bool(check(proto, target=target).findings("unsupported-operator")) is parsed
