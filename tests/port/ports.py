"""Ports files that are given as text."""

from waveport.policy import Policy
from waveport.port.porting import port_files
from waveport.port.result import Style
from waveport.project.project import Project
from waveport.trees.tree import MemoryTree


def port_of(files, *paths, **options):
    """Without `paths`, of the first file."""
    contents = {p: c if isinstance(c, bytes) else c.encode() for p, c in files.items()}
    return port_files(MemoryTree(contents), Policy(), paths or list(files)[:1], **options)


def texts(port):
    return {file.path: file.content.decode("latin-1") for file in port.files}


def ported(text, path="k.cu"):
    (result,) = texts(port_of({path: text})).values()
    return result


def last_lines(text, path="k.cu"):
    """What became of `text`, without what the port puts above it."""
    return "\n".join(ported(text, path).split("\n")[-text.count("\n") - 1 :])


def single(files):
    """Every file after a single-source port of the whole tree."""
    tree = MemoryTree({path: text.encode("latin-1") for path, text in files.items()})
    paths = Project(tree, Policy()).gpu_files(files)
    options = {"style": Style.SINGLE_SOURCE, "among": files, "named": (), "folders": [""]}
    written = port_files(tree, Policy(), paths, **options).written
    return files | {path: content.decode("latin-1") for path, content in written.items()}
