"""Pointing waveport.toml's checks at a port, so that the runner tests it and not its original."""

from posixpath import normpath

import tomlkit

from waveport.config import CONFIG_FILE, ConfigError, parse_config
from waveport.findings import Skipped
from waveport.port.result import Port, PortedFile
from waveport.trees.tree import Tree


def with_ported_sources(tree: Tree, port: Port) -> PortedFile | None:
    """The edited file, or None if it is unusable or no check names a file that was renamed."""
    content = tree.read([CONFIG_FILE])[CONFIG_FILE]
    if isinstance(content, Skipped):
        return None
    try:
        sources = [normpath(str(check.get("source"))) for check in parse_config(content).check]
    except ConfigError:
        return None
    renamed = {file.source: file.path for file in port.files if file.source != file.path}
    if renamed.keys().isdisjoint(sources):
        return None
    document = tomlkit.parse(content.decode("utf-8-sig"))
    for check, source in zip(document["check"], sources, strict=True):
        if source in renamed:
            check["source"] = renamed[source]
    edited = document.as_string().encode()
    return PortedFile(CONFIG_FILE, CONFIG_FILE, content, edited, content, changes=())
