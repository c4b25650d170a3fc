"""One cause, one finding: joins what was predicted with what a real TensorRT said."""

from collections.abc import Sequence

from msgspec.structs import replace

from trtdoctor.diagnosis.discovery import Rule
from trtdoctor.diagnosis.origins import with_origin
from trtdoctor.diagnosis.repairs import with_repair
from trtdoctor.diagnosis.upgrades import with_upgrade, with_way_there
from trtdoctor.facts import Facts
from trtdoctor.facts.target import Target
from trtdoctor.facts.trial import TRIAL_LOG, Trial
from trtdoctor.facts.verification import Verification
from trtdoctor.findings import Claim, Confidence, Evidence, Finding, Severity, Source

MOST_EVIDENCE = 8


def by_cause(judged: Sequence[tuple[Rule, Finding]], facts: Facts) -> list[Finding]:
    """The findings to show, root cause first."""
    trial = facts.get(Trial)
    causes: list[Finding] = []
    for rule, finding in judged:
        if trial and rule.subject == "log":
            if finding.severity is Severity.INFO:
                continue  # the user never saw this log, so its noise needs no explaining
            severity: Severity = Severity.WARNING if trial.built else finding.severity
            if (verification := facts.get(Verification)) and not verification.wrong:
                severity = Severity.INFO  # whatever TensorRT feared, the engine is right
            quotes = tuple(Evidence(TRIAL_LOG, each.text) if each.line else each for each in finding.evidence)
            finding = replace(finding, source=Source.TRIAL, severity=severity, evidence=quotes)
        elif trial and _is_testable(finding, rule) and _disproves(trial, finding.claim):
            finding = _overruled(finding)
        elif finding.severity is Severity.ERROR and rule.subject == "model":
            finding = with_upgrade(finding, rule, facts)
        else:
            finding = with_way_there(finding, facts.get(Target))
        same = _same_cause(finding, causes)
        if same is None:
            causes.append(finding)
        else:
            causes[same] = _confirmed(causes[same], finding)
    causes = [with_origin(with_repair(finding, facts), facts) for finding in _without_effects(causes)]
    return sorted(causes, key=place_of)


def place_of(finding: Finding) -> tuple[int, bool, bool, float]:
    """What was seen comes before what is predicted, and what is slow after what is wrong, the costliest first."""
    return finding.severity.rank, finding.stake > 0, finding.source is Source.PREDICTION, -finding.stake


def _is_testable(finding: Finding, rule: Rule) -> bool:
    """Other warnings, such as that of a known defect, may hold at another optimization level or on another GPU."""
    return finding.severity is Severity.ERROR or (finding.severity is Severity.WARNING and rule.subject == "model")


def _disproves(trial: Trial, claim: Claim | None) -> bool:
    disproved = {Claim.CACHE_REFUSED: trial.cache_accepted, Claim.BUILD_FAILS: trial.built}
    return claim is not None and disproved.get(claim, False) and not trial.loaded


def _overruled(prediction: Finding) -> Finding:
    return replace(
        prediction,
        severity=Severity.INFO,
        what=f"the trial overruled a prediction: {prediction.what}",
        why="trtdoctor's tables expected a failure here, but the real TensorRT built the model",
        fix="nothing to do",
        basis="the trial built the model",
        confidence=Confidence.HIGH,
        source=Source.TRIAL,
        explains=(),
        nodes=(),
        claim=None,
        repairs=(),
        changes=(),
        solved_in=None,
        upgrade=None,
    )


def _same_cause(observed: Finding, causes: Sequence[Finding]) -> int | None:
    if observed.source is Source.PREDICTION:
        return None
    nodes, by_rule = set(observed.nodes), None
    for position, cause in enumerate(causes):
        shares_nodes = not nodes.isdisjoint(cause.nodes)
        if cause.rule == observed.rule and shares_nodes:
            return position
        if cause.severity is observed.severity is Severity.ERROR and (
            shares_nodes or any(_is_quoted(evidence, cause) for evidence in observed.evidence)
        ):
            return position
        both_located = nodes and cause.nodes
        if by_rule is None and cause.rule == observed.rule and cause.source is not Source.LOG:
            by_rule = None if both_located else position
    return by_rule


def _is_quoted(evidence: Evidence, finding: Finding) -> bool:
    """A message of several lines may be quoted whole, or by its first line."""
    return any(
        each.text == evidence.text
        or (each.place == evidence.place == TRIAL_LOG and each.text.startswith(evidence.text.rstrip()))
        for each in finding.evidence
    )


def _confirmed(cause: Finding, observed: Finding) -> Finding:
    joined = _with_evidence_of(cause, observed)
    joined = replace(joined, nodes=tuple(dict.fromkeys(cause.nodes + observed.nodes)))
    if cause.source is not Source.PREDICTION:
        return joined
    return replace(
        joined,
        severity=min(cause.severity, observed.severity, key=lambda severity: severity.rank),
        source=observed.source,
        confidence=Confidence.HIGH,
        basis=f"the {observed.source} confirmed it",
        explains=cause.explains + observed.explains,
        changes=cause.changes or observed.changes,
    )


def _with_evidence_of(cause: Finding, other: Finding) -> Finding:
    room = max(MOST_EVIDENCE - len(cause.evidence), 0)
    nodes = {evidence.place for evidence in cause.evidence if evidence.place.startswith("node ")}
    more = [evidence for evidence in other.evidence if not _is_quoted(evidence, cause) and evidence.place not in nodes]
    return replace(cause, evidence=(*cause.evidence, *more[:room]))


def _explains(cause: Finding, effect: Finding) -> bool:
    """A warning about other nodes would still hold once the cause is mended."""
    elsewhere = cause.nodes and effect.nodes and set(cause.nodes).isdisjoint(effect.nodes)
    return effect.rule in cause.explains and not (elsewhere and effect.severity is Severity.WARNING)


def _without_effects(findings: Sequence[Finding]) -> list[Finding]:
    kept = dict(enumerate(findings))
    for position, effect in enumerate(findings):
        root = next((at for at, cause in kept.items() if at != position and _explains(cause, effect)), None)
        if root is not None:
            effect = kept.pop(position)
            seen = effect.source is not Source.PREDICTION and effect.severity is Severity.ERROR
            kept[root] = _confirmed(kept[root], effect) if seen else _with_evidence_of(kept[root], effect)
    return list(kept.values())
