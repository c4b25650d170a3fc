"""Finds the oldest release that solves a predicted error, by asking the same rules about newer targets."""

from collections.abc import Iterable

from msgspec.structs import replace

from trtdoctor.diagnosis import discovery
from trtdoctor.diagnosis.judge import judge
from trtdoctor.facts import Facts
from trtdoctor.facts.target import Target
from trtdoctor.facts.target_names import named_target
from trtdoctor.findings import Finding, Severity
from trtdoctor.tables.jetpacks import chip_of, jetpacks
from trtdoctor.tables.releases import Release, releases


def with_upgrade(finding: Finding, rule: discovery.Rule, facts: Facts) -> Finding:
    target = facts.get(Target)
    if target is None or Target not in rule.needs.values():
        return finding
    for release in releases(rtx=target.rtx):
        if release.version <= target.release.version:
            continue
        newer = replace(target, name=release.name, version=release.version, release=release)
        then = facts.plus(newer)
        # An operator that arrives in a release may still be refused there for another reason.
        others = discovery.rules(rule.subject) if finding.nodes else ()
        if not _persists(finding, then, [rule]) and not _persists(finding, then, others):
            return replace(finding, solved_in=release.name, upgrade=f"{newer.label} solves this{_way(target, release)}")
    return finding


def with_way_there(finding: Finding, target: Target | None) -> Finding:
    """For a rule that names the solving release itself."""
    if target is None or finding.solved_in is None:
        return finding
    return replace(finding, upgrade=f"{finding.upgrade}{_way(target, named_target(finding.solved_in).release)}")


def _persists(finding: Finding, facts: Facts, rules: Iterable[discovery.Rule]) -> bool:
    """A release that only probably refuses the nodes gets a warning, and is no way out either."""
    judgement, nodes = judge(facts, rules), set(finding.nodes)
    return finding.rule in judgement.checks.crashed or any(
        (later.severity is Severity.ERROR or (later.severity is Severity.WARNING and later.rule == finding.rule))
        and (not nodes or not nodes.isdisjoint(later.nodes))
        for _, later in judgement.findings
    )


def _way(target: Target, release: Release) -> str:
    """Whether this hardware can get that release."""
    capability = target.gpu.capability if target.gpu else None
    if target.jetpack is None:
        too_old = target.gpu and capability and capability < release.min_capability
        return f", but does not run on the {target.gpu.name}" if target.gpu and too_old else ""
    chip = chip_of(capability)
    ways, stuck = [], []
    for each in (chip,) if chip else target.jetpack.chips:
        offers = [pack for pack in jetpacks() if each in pack.chips and pack.tensorrt >= release.version]
        if offers:
            ways.append(f"{each} gets it with JetPack {offers[0].version}")
        else:
            stuck.append(each)
    if stuck:
        ways.append(f"no JetPack brings it to {' or '.join(stuck)}")
    return f": {'; '.join(ways)}"
