"""The second names that symbolic links give to a tree's files."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice

from waveport.trees.tree import Tree

_MOST_ALIASES = 50_000
_MOST_HOPS = 8


def aliases(tree: Tree) -> dict[str, str]:
    """Each path that leads through a link to a file of the tree, with that file's own path."""
    return dict(islice(_aliases(tree), _MOST_ALIASES))


def _aliases(tree: Tree) -> Iterator[tuple[str, str]]:
    links = tree.links()
    paths = sorted(tree.paths()) if links else []
    targets = {link: _followed(link, links) for link in sorted(links)}
    yield from ((link, target) for link, target in targets.items() if target in tree.paths())
    for link, target in targets.items():
        folder = "" if target == "." else f"{target}/"
        for index in range(bisect_left(paths, folder), len(paths)):
            if not paths[index].startswith(folder):
                break
            yield f"{link}/{paths[index].removeprefix(folder)}", paths[index]


def _followed(path: str, links: Mapping[str, str]) -> str:
    """A path that leaves the tree or goes round in a circle comes to none of its files."""
    for _ in range(_MOST_HOPS):
        link = path
        while link not in links and link not in ("", "/", "//"):
            link = posixpath.dirname(link)
        if link not in links:
            break
        target = posixpath.join(posixpath.dirname(link), links[link])
        path = posixpath.normpath(target + path.removeprefix(link))
    return path
