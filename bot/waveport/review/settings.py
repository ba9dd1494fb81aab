"""The configuration that a commit holds."""

from waveport.config import CONFIG_FILE, Config, ConfigError, parse_config
from waveport.findings import Skipped
from waveport.rules.catalogue import RULES
from waveport.trees.tree import Tree


def read_config(tree: Tree, path: str = CONFIG_FILE) -> Config:
    """The defaults where there is no such file. Raises ConfigError."""
    if path not in tree.paths():
        return Config()
    content = tree.read([path])[path]
    if isinstance(content, Skipped):
        raise ConfigError(f"{CONFIG_FILE}: {content.reason}")
    return parse_config(content, RULES)
