"""Further edits to a finished port, and the form in which the gate takes it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from waveport.findings import Edit, Effect, Skipped, apply_edits
from waveport.port.branches import Branches
from waveport.port.code import Code
from waveport.port.result import Changed, Leftover, Port, PortedFile
from waveport.port.rewrites import Rewrite, compatible, edits_of, moved_line
from waveport.project.project import Project
from waveport.trees.tree import Tree
from waveport.verify.candidate import Candidate


def candidate_of(port: Port) -> Candidate:
    originals = {file.path: file.source for file in port.files if file.path != file.source}
    return Candidate(port.written, port.sources, originals, port.builds, port.translates)


def ported_code(project: Project, path: str) -> Code:
    branches = Branches(project.includes, leaves_nvidia=lambda each: each.endswith(".hip"))
    branches.read(path)
    return branches.codes[path]


def rewritten(port: Port, base: Tree, rewrites: Sequence[Rewrite]) -> Port:
    """With further edits to its files, which may be ones that it had left alone."""
    files = {file.path: file for file in port.files}
    moves: dict[str, tuple[bytes, list[Edit]]] = {}
    for path, chosen in compatible(dict.fromkeys(rewrites)).items():
        if path not in files and not isinstance(content := base.read([path])[path], Skipped):
            files[path] = PortedFile(path, path, content, content, content, ())
        if path not in files:
            continue
        file, edits = files[path], edits_of(chosen)
        counts = Counter(rewrite.what for rewrite in chosen)
        changes = (*file.changes, *(Changed(*pair) for pair in sorted(counts.items())))
        files[path] = replace(file, content=apply_edits(file.content, edits), changes=changes)
        moves[path] = file.content, edits

    def moved(left: Leftover) -> Leftover:
        content, edits = moves.get(left.path, (b"", []))
        return replace(left, line=moved_line(content, left.line, edits)) if edits else left

    def is_rewritten(left: Leftover) -> bool:
        """If it still does not build, the compiler will say so."""
        content, edits = moves.get(left.path, (b"", []))
        lines = (
            (content.count(b"\n", 0, e.start), content.count(b"\n", 0, e.end - 1)) for e in edits
        )
        return left.effect is Effect.BUILD_ERROR and any(a < left.line <= b + 1 for a, b in lines)

    leftovers = tuple(moved(left) for left in port.leftovers if not is_rewritten(left))
    notes = tuple(map(moved, port.notes))
    return replace(port, files=tuple(files.values()), leftovers=leftovers, notes=notes)
