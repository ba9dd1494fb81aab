"""What `--fix` and `/port fix` write: the rules' fixes, and the compatibility header's."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from waveport.findings import Finding
from waveport.policy import Policy
from waveport.port.amending import rewritten
from waveport.port.porting import claims, port_files
from waveport.port.result import Port, Style
from waveport.port.rewrites import compatible, fixes, needs_header
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.tree import OverlayTree, Tree

MAX_FILES = 200


def with_header(project: Project, paths: Collection[str]) -> Port:
    """Whoever includes these files is mended with them, as all must agree on a warp's size."""
    includers = project.gpu_files(project.includes.includers(sorted(paths)))
    roots = {*paths, *includers}
    if not paths or len(roots) > MAX_FILES:
        return Port((), (), ())
    port = port_files(
        project.tree, project.policy, roots, style=Style.FIXES_WITH_HEADER, named=paths
    )
    return replace(port, files=tuple(port.changed), leftovers=(), skipped=())


def fix_files(tree: Tree, policy: Policy, findings: Iterable[Finding]) -> Port:
    """Mends these findings where that is safe by construction, and lists the others."""
    findings = list(findings)
    project = Project(tree, policy)
    parts = (part for finding in findings for part in finding.parts)
    port = with_header(project, {part.at.path for part in parts if needs_header(part)})
    if edited := port.written:
        # Their offsets have moved, and some are gone.
        wanted = {(f.rule, f.at.path, f.function) for finding in findings for f in finding.parts}
        paths = sorted({path for _, path, _ in wanted})
        found = scan(Project(OverlayTree(tree, edited), policy), paths, paths).findings
        findings = [f for f in found if (f.rule, f.at.path, f.function) in wanted]
    chosen = [rewrite for rewrites in compatible(fixes(findings)).values() for rewrite in rewrites]
    applied = {rewrite.edits for rewrite in chosen}
    left = claims(finding for finding in findings if finding.fix not in applied)
    return rewritten(replace(port, leftovers=tuple(sorted(left))), tree, chosen)
