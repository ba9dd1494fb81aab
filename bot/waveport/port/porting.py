"""Rewrites files pass after pass, until one changes nothing. Nothing here writes to a disk."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from waveport.cpp.limits import UnanalysableError
from waveport.findings import Assumption, Effect, Finding, Severity, Skipped, apply_edits
from waveport.policy import Policy
from waveport.port import compat_header
from waveport.port.branches import Branches
from waveport.port.builds.editing import with_build_files
from waveport.port.code import Code
from waveport.port.host_files import HOST_SUFFIXES, using_cuda
from waveport.port.pieces import without_support
from waveport.port.result import Changed, Leftover, Port, PortedFile, Style
from waveport.port.rewrites import Rewrite, compatible, edits_of, fixes, moved_line
from waveport.port.single_source import SingleSource
from waveport.port.translation import Translation, depending_on_findings
from waveport.project.files import SOURCE_SUFFIXES, may_be_gpu_file
from waveport.project.project import Project, is_excluded, skipped
from waveport.scan import Scan, scan
from waveport.trees.tree import MemoryTree, OverlayTree, Tree

MAX_PASSES = 5

_HOST_CODE = "host code that uses CUDA; to port it, name it on the command line"


def port_files(
    tree: Tree,
    policy: Policy,
    paths: Collection[str],
    *,
    style: Style = Style.HIP_FILES,
    among: Collection[str] = (),
    named: Collection[str] | None = None,
    folders: Collection[str] = (),
    missed: Collection[str] = (),
) -> Port:
    """Ports `paths` and their headers. `among` has the files that they were picked from.

    What only NVIDIA builds is left out, unless it is in `named`, which by default has all.
    `folders` are those that were named.
    `missed` has CUDA's names that a compiler found and an earlier port did not.
    """
    project, others = Project(tree, policy), set(among).difference(paths)
    hosts = using_cuda(project, others) if style in (Style.HIP_FILES, Style.SINGLE_SOURCE) else []
    roots = {*paths, *hosts} if style is Style.SINGLE_SOURCE else set(paths)
    porting = _Porting(project, style, missed)
    port = porting.port(sorted(roots), paths if named is None else named)
    if style is Style.HIP_FILES:
        ported = {file.source for file in port.files}
        passed_over = (Skipped(path, _HOST_CODE) for path in hosts if path not in ported)
        return replace(port, skipped=(*port.skipped, *passed_over))
    if style.is_single_source:
        notes = tuple(left for left in port.leftovers if left.effect is Effect.SLOW)
        leftovers = tuple(left for left in port.leftovers if left.effect is not Effect.SLOW)
        return with_build_files(project, replace(port, leftovers=leftovers, notes=notes), folders)
    return port


def output_path(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return f"{stem}.hip" if suffix.lower() in ("cu", "hip") else path


def claims(findings: Iterable[Finding]) -> set[Leftover]:
    return {Leftover.of(finding) for finding in findings if finding.severity is not Severity.NOTE}


@dataclass
class _Draft:
    source: str
    path: str
    before: bytes | None  # None for a new file
    content: bytes
    changes: Counter[str] = field(default_factory=Counter)
    carried: list[Leftover] = field(default_factory=list)

    def apply(self, rewrites: Sequence[Rewrite]) -> None:
        edits = edits_of(rewrites)
        self.carried = [
            replace(left, line=moved_line(self.content, left.line, edits)) for left in self.carried
        ]
        self.content = apply_edits(self.content, edits)
        self.changes.update(rewrite.what for rewrite in dict.fromkeys(rewrites) if rewrite.what)

    def finished(self, replaced: bytes | None) -> PortedFile:
        changes = tuple(Changed(*pair) for pair in sorted(self.changes.items()))
        return PortedFile(
            self.source, self.path, self.before or b"", self.content, replaced, changes
        )


class _Porting:
    def __init__(self, project: Project, style: Style, missed: Collection[str]) -> None:
        self._project = project
        self._tree = project.tree
        self._policy = project.policy
        self._style = style
        self._missed = missed
        self._drafts: dict[str, _Draft] = {}  # by the path that each has in the coming pass
        self._skipped: list[Skipped] = []
        self._header: str | None = None

    def port(self, paths: list[str], named: Collection[str]) -> Port:
        project = self._project
        roots = self._readable(project, paths, named)
        if roots and self._style not in (Style.HIP_FILES, Style.FIXES):
            self._header = compat_header.existing(project, roots)
        for passes_left in reversed(range(MAX_PASSES)):
            rewrites, leftovers = self._pass(project, roots, passes_left == MAX_PASSES - 1)
            if leftovers is not None and not rewrites:
                break
            if not passes_left:
                unsettled = {self._unsettled(left[0]) for left in rewrites.values()}
                leftovers = unsettled.union(leftovers or ())
                break
            for path, chosen in rewrites.items():
                self._drafts[path].apply(chosen)
            roots = [self._drafts[root].path for root in roots]
            self._drafts = {draft.path: draft for draft in self._drafts.values()}
            ours = {path: without_support(draft.content) for path, draft in self._drafts.items()}
            project = Project(OverlayTree(self._tree, ours), self._policy, like=project)
        return self._result(leftovers or set(), roots)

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
                    why = f"it already has a port, {rival}; port it alone to replace that"
                    self._skipped.append(Skipped(path, why, crowded_out=True))
                    continue
                branches.read(path)
                by_output[self._output(path)] = path
            except (UnanalysableError, RecursionError) as error:
                self._skipped.append(skipped(path, error))
        return sorted(by_output.values(), key=_sources_first)

    def _output(self, path: str) -> str:
        return output_path(path) if self._style is Style.HIP_FILES else path

    def _pass(
        self, project: Project, roots: list[str], is_first: bool
    ) -> tuple[dict[str, list[Rewrite]], set[Leftover] | None]:
        """The rewrites, and what is left. That is None where only another pass can tell."""
        codes = self._read(project, roots, ())
        self._adopt(codes, roots)
        paths = list(self._drafts)
        if self._style is Style.FIXES:
            found = scan(project, paths, named=set(paths))
            return compatible(fixes(found.findings)), _unchecked(found) | claims(found.findings)
        moved = {path for path, draft in self._drafts.items() if path != draft.path}
        # Another pass follows in any case, and a scan is most of what one costs.
        is_partial = is_first and bool(moved or self._style is not Style.HIP_FILES)
        scanned = depending_on_findings(codes, roots) if is_partial else paths
        found = scan(project, [path for path in paths if path in scanned], named=set(paths))
        findings: dict[str, list[Finding]] = {}
        shown = set(found.findings)
        for finding in found.detected:
            # Advice on speed can be declined. A fault is there whether or not it is reported.
            if finding.effect is not Effect.SLOW or finding in shown:
                findings.setdefault(finding.at.path, []).append(finding)
        guards = (f.at for f in found.detected if f.assumes is Assumption.CUDA_MACROS)
        if losing := {(at.path, at.line) for at in guards}:
            codes = self._read(project, roots, losing)
        translation = Translation(project, codes, roots, findings, self._style)
        paths = [path for path in paths if path in translation.around]
        leftovers = _unchecked(found)
        for path in paths:
            remaining = translation.findings(path)
            bounds = [f for f in remaining if f.assumes is Assumption.BLOCKS_PER_SM]
            lost = [*(claims(bounds) if path in moved else []), *translation.mixed_widths(path)]
            self._drafts[path].carried += (replace(x, path=self._output(path)) for x in lost)
            if not moved and not is_partial:
                leftovers |= claims(remaining).union(translation.leftovers(path))
        if self._style is Style.HIP_FILES:
            rewrites = {p: chosen for p in paths if (chosen := translation.as_hip(p, moved))}
        else:
            rewrites = self._in_one_source(translation, paths)
        return rewrites, None if moved or is_partial else leftovers

    def _in_one_source(
        self, translation: Translation, paths: list[str]
    ) -> dict[str, list[Rewrite]]:
        single = SingleSource(translation, paths, self._header, self._missed)
        if not self._header and single.users:
            self._header = compat_header.new_path(self._project, translation.codes, single.users)
            content = compat_header.EMPTY.encode()
            self._drafts[self._header] = _Draft(self._header, self._header, None, content)
        if not self._header:
            return single.rewrites(None)
        # As it is, since the tree that is scanned has our functions blanked.
        if self._header not in self._drafts:
            content = self._project.files.content(self._header)
            self._drafts[self._header] = _Draft(self._header, self._header, content, content)
        alone = MemoryTree({self._header: self._drafts[self._header].content})
        branches = Branches(Project(alone, self._policy).includes)
        branches.read(self._header)
        return single.rewrites(branches.codes[self._header])

    def _read(
        self, project: Project, roots: list[str], losing: Collection[tuple[str, int]]
    ) -> dict[str, Code]:
        graph = project.includes
        included = {
            name for path in graph.reached_by(roots) for name, _ in graph.named_headers(path)
        }
        branches = Branches(
            graph, losing, lambda path: self._output(path).endswith(".hip"), included
        )
        for root in roots:
            branches.read(root)
        return branches.codes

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

    def _result(self, leftovers: set[Leftover], roots: list[str]) -> Port:
        drafts = sorted(self._drafts.values(), key=lambda draft: draft.path)
        present = set(self._tree.paths())
        held = self._tree.read([d.path for d in drafts if d.path != d.source and d.path in present])
        files = []
        for draft in drafts:
            replaced = draft.before if draft.path == draft.source else held.get(draft.path)
            files.append(draft.finished(b"" if isinstance(replaced, Skipped) else replaced))
            leftovers.update(draft.carried)
        passed_over = (each for each in self._skipped if each.path not in self._drafts)
        sources = tuple(
            root for root in roots if root.lower().endswith(SOURCE_SUFFIXES + HOST_SUFFIXES)
        )
        return Port(
            tuple(files),
            tuple(sorted(leftovers)),
            tuple(sorted(passed_over)),
            sources,
            translates=self._style in (Style.HIP_FILES, Style.SINGLE_SOURCE),
        )


def _sources_first(path: str) -> tuple[bool, str]:
    """A header is best read where its includer has set the macros."""
    return not path.lower().endswith(SOURCE_SUFFIXES), path.rpartition(".")[0]


def _unchecked(found: Scan) -> set[Leftover]:
    hint = "Read it for what is left."
    titles = {each.path: f"The scanner skipped this file: {each.reason}" for each in found.skipped}
    return {Leftover(path, 1, "unchecked", Severity.HIGH, titles[path], hint) for path in titles}
