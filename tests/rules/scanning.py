"""Scans files given as text."""

from textwrap import dedent

from waveport.findings import Severity, apply_edits, group_across_files
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.tree import MemoryTree


def tree_of(files):
    if not isinstance(files, dict):
        files = {"kernel.cu": files}
    return MemoryTree(
        {
            path: text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()
            for path, text in files.items()
        }
    )


def scan_of(files, named=(), **policy):
    tree = tree_of(files)
    project = Project(tree, Policy(**policy))
    return scan(project, project.gpu_files(tree.paths()), named)


def claims(files, **options):
    """The findings that would become comments."""
    result = scan_of(files, **options)
    assert not result.skipped
    return [f for f in group_across_files(result.findings) if f.severity is not Severity.NOTE]


def rules_in(files, **options):
    return sorted(finding.rule for finding in claims(files, **options))


def with_fix(source, finding):
    return apply_edits(tree_of(source).files["kernel.cu"], finding.fix).decode()
