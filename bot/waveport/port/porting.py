"""Rewrites files pass after pass, until one changes nothing. Nothing here writes to a disk."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from waveport.cpp.limits import UnanalysableError
from waveport.findings import Assumption, Edit, Effect, Finding, Severity, Skipped, apply_edits
from waveport.policy import Policy
from waveport.port.branches import Branches
from waveport.port.code import Code
from waveport.port.host_files import HOST_SUFFIXES, passed_over
from waveport.port.result import Changed, Leftover, Port, PortedFile
from waveport.port.rewrites import Rewrite, compatible, edits_of, fixes
from waveport.port.support import without_support
from waveport.port.translation import Translation, depending_on_findings
from waveport.project.files import SOURCE_SUFFIXES, may_be_gpu_file
from waveport.project.project import Project, is_excluded, skipped
from waveport.scan import Scan, scan
from waveport.trees.tree import OverlayTree, Tree

MAX_PASSES = 5
TAKEN = "it already has a port,"


def port_files(
    tree: Tree,
    policy: Policy,
    paths: Collection[str],
    *,
    translate: bool = True,
    among: Collection[str] = (),
    named: Collection[str] | None = None,
) -> Port:
    """Ports `paths` and their headers. `among` has the files that they were picked from.

    What only NVIDIA builds is left out, unless it is in `named`, which by default has all.
    """
    port = _Porting(tree, policy, translate).port(sorted(set(paths)), named)
    if translate and (others := set(among).difference(paths, (f.source for f in port.files))):
        return replace(port, skipped=port.skipped + passed_over(Project(tree, policy), others))
    return port


def fix_files(tree: Tree, findings: Iterable[Finding]) -> Port:
    """Applies the safe fixes of `findings`. Leftovers have the lines of the files as they were."""
    findings = list(findings)
    chosen = compatible(fixes(findings))
    files, left_out = [], []
    for path, content in sorted(tree.read(chosen).items()):
        if isinstance(content, Skipped):
            left_out.append(content)
            del chosen[path]
        else:
            draft = _Draft(path, path, content, content)
            draft.apply(chosen[path])
            files.append(draft.finished(content))
    applied = {rewrite.edits for rewrites in chosen.values() for rewrite in rewrites}
    left = _claims(finding for finding in findings if finding.fix not in applied)
    return Port(tuple(files), tuple(sorted(left)), tuple(left_out))


def output_path(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return f"{stem}.hip" if suffix.lower() in ("cu", "hip") else path


def _claims(findings: Iterable[Finding]) -> set[Leftover]:
    return {Leftover.of(finding) for finding in findings if finding.severity is not Severity.NOTE}


@dataclass
class _Draft:
    source: str
    path: str
    before: bytes
    content: bytes
    changes: Counter[str] = field(default_factory=Counter)
    carried: list[Leftover] = field(default_factory=list)

    def apply(self, rewrites: Sequence[Rewrite]) -> None:
        edits = edits_of(rewrites)
        self.carried = [replace(left, line=self._moved(left.line, edits)) for left in self.carried]
        self.content = apply_edits(self.content, edits)
        self.changes.update(rewrite.what for rewrite in dict.fromkeys(rewrites) if rewrite.what)

    def _moved(self, line: int, edits: Sequence[Edit]) -> int:
        start = sum(len(text) + 1 for text in self.content.split(b"\n", line)[: line - 1])
        return line + sum(edit.text.count("\n") for edit in edits if edit.start <= start)

    def finished(self, replaced: bytes | None) -> PortedFile:
        changes = tuple(Changed(*pair) for pair in sorted(self.changes.items()))
        return PortedFile(self.source, self.path, self.before, self.content, replaced, changes)


class _Porting:
    def __init__(self, tree: Tree, policy: Policy, translate: bool) -> None:
        self._tree = tree
        self._policy = policy
        self._translate = translate
        self._drafts: dict[str, _Draft] = {}  # by the path that each has in the coming pass
        self._skipped: list[Skipped] = []

    def port(self, paths: list[str], named: Collection[str] | None) -> Port:
        project = Project(self._tree, self._policy)
        roots = self._readable(project, paths, paths if named is None else named)
        for passes_left in reversed(range(MAX_PASSES)):
            rewrites, leftovers = self._pass(project, roots, passes_left == MAX_PASSES - 1)
            if not rewrites and all(path == draft.path for path, draft in self._drafts.items()):
                break
            if not passes_left:
                leftovers |= {self._unsettled(left[0]) for left in rewrites.values()}
                break
            for path, chosen in rewrites.items():
                self._drafts[path].apply(chosen)
            roots = [self._drafts[root].path for root in roots]
            self._drafts = {draft.path: draft for draft in self._drafts.values()}
            ours = {path: without_support(draft.content) for path, draft in self._drafts.items()}
            project = Project(OverlayTree(self._tree, ours), self._policy, like=project)
        return self._result(leftovers)

    def _readable(self, project: Project, paths: list[str], named: Collection[str]) -> list[str]:
        project.files.load_with_headers(paths)
        branches = Branches(project.files, ())
        by_output: dict[str, str] = {}
        # Of k.cu and k.hip the second wins, as it may hold a person's work.
        for path in sorted(paths, key=lambda path: self._output(path) != path):
            try:
                if not (may_be_gpu_file(path) or path.lower().endswith(HOST_SUFFIXES)):
                    raise UnanalysableError("not a CUDA, HIP or C++ file")
                if path not in named and (reason := project.nvidia_only(path)):
                    raise UnanalysableError(f"only NVIDIA builds it: {reason}")
                if rival := by_output.get(self._output(path)):
                    raise UnanalysableError(f"{TAKEN} {rival}; port it alone to replace that")
                branches.read(path)
                by_output[self._output(path)] = path
            except (UnanalysableError, RecursionError) as error:
                self._skipped.append(skipped(path, error))
        return sorted(by_output.values(), key=_sources_first)

    def _output(self, path: str) -> str:
        return output_path(path) if self._translate else path

    def _pass(
        self, project: Project, roots: list[str], is_first: bool
    ) -> tuple[dict[str, list[Rewrite]], set[Leftover]]:
        codes = _read(project, roots, ())
        self._adopt(codes, roots)
        paths = list(self._drafts)
        if not self._translate:
            found = scan(project, paths, named=set(paths))
            return compatible(fixes(found.findings)), _unchecked(found) | _claims(found.findings)
        moved = {path for path, draft in self._drafts.items() if path != draft.path}
        # Another pass follows a move in any case, and a scan is most of what one costs.
        scanned = depending_on_findings(codes, roots) if is_first and moved else paths
        found = scan(project, [path for path in paths if path in scanned], named=set(paths))
        findings: dict[str, list[Finding]] = {}
        for finding in found.detected:
            # Advice on speed can be declined. A fault is there whether or not it is reported.
            if finding.effect is not Effect.SLOW or finding in found.findings:
                findings.setdefault(finding.at.path, []).append(finding)
        guards = (f.at for f in found.detected if f.assumes is Assumption.CUDA_MACROS)
        if losing := {(at.path, at.line) for at in guards}:
            codes = _read(project, roots, losing)
        translation = Translation(project, codes, roots, findings)
        paths = [path for path in paths if path in codes]
        rewrites = {path: chosen for path in paths if (chosen := translation.rewrites(path, moved))}
        leftovers = _unchecked(found)
        for path in paths:
            remaining = translation.findings(path)
            claims = _claims(remaining)
            bounds = [f for f in remaining if f.assumes is Assumption.BLOCKS_PER_SM]
            lost = [*_claims(bounds)] if path in moved else []
            lost += translation.mixed_widths(path)
            self._drafts[path].carried += (replace(x, path=output_path(path)) for x in lost)
            if not moved:
                leftovers |= claims.union(translation.leftovers(path))
        return rewrites, leftovers

    def _adopt(self, codes: Mapping[str, Code], roots: list[str]) -> None:
        """A pass may open a branch that includes more."""
        outputs = {self._output(root) for root in roots}
        for path in (path for path in codes if path not in self._drafts):
            is_welcome = not is_excluded(path, self._policy.exclude)
            if (is_welcome and self._output(path) not in outputs) or path in roots:
                content = codes[path].file.text.encode("latin-1")
                self._drafts[path] = _Draft(path, self._output(path), content, content)

    def _unsettled(self, rewrite: Rewrite) -> Leftover:
        line = self._drafts[rewrite.path].content.count(b"\n", 0, rewrite.edits[0].start) + 1
        title = f"After {MAX_PASSES} passes, another would still change this line"
        return Leftover(rewrite.path, line, "unsettled", Severity.HIGH, title, "Port it by hand.")

    def _result(self, leftovers: set[Leftover]) -> Port:
        drafts = sorted(self._drafts.values(), key=lambda draft: draft.path)
        present = set(self._tree.paths())
        held = self._tree.read([d.path for d in drafts if d.path != d.source and d.path in present])
        files = []
        for draft in drafts:
            replaced = draft.before if draft.path == draft.source else held.get(draft.path)
            files.append(draft.finished(b"" if isinstance(replaced, Skipped) else replaced))
            leftovers.update(draft.carried)
        return Port(tuple(files), tuple(sorted(leftovers)), tuple(sorted(self._skipped)))


def _read(
    project: Project, roots: list[str], losing: Collection[tuple[str, int]]
) -> dict[str, Code]:
    branches = Branches(project.files, losing)
    for root in roots:
        branches.read(root)
    return branches.codes


def _sources_first(path: str) -> tuple[bool, str]:
    """A header is best read where its includer has set the macros."""
    return not path.lower().endswith(SOURCE_SUFFIXES), path.rpartition(".")[0]


def _unchecked(found: Scan) -> set[Leftover]:
    hint = "Read it for what is left."
    titles = {each.path: f"The scanner skipped this file: {each.reason}" for each in found.skipped}
    return {Leftover(path, 1, "unchecked", Severity.HIGH, titles[path], hint) for path in titles}
