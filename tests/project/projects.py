from textwrap import dedent

from waveport.policy import Policy
from waveport.project.project import Project
from waveport.trees.tree import MemoryTree

KERNEL = "__global__ void k() {}\n"
SOURCES = ("src/both.cu", "src/nv.cu")


def project_of(files, sources=SOURCES, **policy):
    texts = dict.fromkeys(sources, KERNEL) | files
    contents = {p: t if isinstance(t, bytes) else dedent(t).encode() for p, t in texts.items()}
    return Project(MemoryTree(contents), Policy(**policy))


def answers(project, paths=SOURCES):
    return [project.built(path).answer.value for path in paths]


def deciding_text(project, path):
    built = project.built(path)
    return project.files.content(built.path).decode().splitlines()[built.line - 1].strip()
