"""Pointing waveport.toml's checks at a port, so that the runner tests it and not its original."""

import re
from posixpath import normpath

from waveport.config import CONFIG_FILE
from waveport.findings import Skipped
from waveport.port.result import Port, PortedFile
from waveport.trees.tree import Tree

_SOURCE = re.compile(rb"""(?m)((?:^|[{,])[ \t]*source[ \t]*=[ \t]*["'])([^"'\n]+)""")


def with_ported_sources(tree: Tree, port: Port) -> PortedFile | None:
    """The file with nothing else changed, or None if no check names a file that was renamed."""
    content = tree.read([CONFIG_FILE])[CONFIG_FILE]
    if isinstance(content, Skipped):
        return None
    renamed = {f.source.encode(): f.path.encode() for f in port.files if f.source != f.path}
    edited = _SOURCE.sub(lambda key: key[1] + renamed.get(normpath(key[2]), key[2]), content)
    if edited == content:
        return None
    return PortedFile(CONFIG_FILE, CONFIG_FILE, content, edited, content, changes=())
