"""What the project states about each compilation: in waveport.toml and compile_commands.json."""

import posixpath
from collections.abc import Sequence

from waveport.lazy import lazy
from waveport.policy import Policy
from waveport.project.compile_commands import (
    CompileCommand,
    CompileCommands,
    CompileCommandsError,
    find_compile_commands,
)
from waveport.project.flags import Flags, read_flags
from waveport.trees.tree import Tree


class Statements:
    def __init__(self, tree: Tree, policy: Policy) -> None:
        self._tree = tree
        self._policy = policy
        self._flags: dict[str, Flags] = {}

    @lazy
    def compile_commands_path(self) -> str | None:
        return find_compile_commands(self._tree, self._policy)

    @lazy
    def compile_commands(self) -> CompileCommands | CompileCommandsError | None:
        path = self.compile_commands_path
        try:
            return CompileCommands(self._tree, path) if path else None
        except CompileCommandsError as error:
            return error

    @property
    def commands(self) -> dict[str, CompileCommand]:
        """Those of compile_commands.json, by source."""
        database = self.compile_commands
        return database.listed if isinstance(database, CompileCommands) else {}

    def nearest_command(self, path: str) -> CompileCommand | None:
        database = self.compile_commands
        return database.nearest(path) if isinstance(database, CompileCommands) else None

    def flags(self, path: str) -> Flags:
        if path not in self._flags:
            command = self.nearest_command(path)
            self._flags[path] = command.flags | self._configured if command else self._configured
        return self._flags[path]

    def search_path(self, path: str) -> Sequence[str]:
        return self.flags(path).search_path

    def is_searched(self, folder: str) -> bool:
        return folder in self._searched

    @lazy
    def _searched(self) -> set[str]:
        stated = [self._configured, *(command.flags for command in self.commands.values())]
        return {folder for flags in stated for folder in flags.search_path}

    @lazy
    def _configured(self) -> Flags:
        """`build.flags` go to the compiler as they stand, and are also read for the scanner."""
        policy = self._policy

        def located(_flag: str, path: str) -> str:
            return posixpath.normpath(posixpath.join(policy.folder, path))

        folders = tuple(located("-I", folder) for folder in policy.include_folders)
        read = read_flags(policy.flags, located, for_hip=True)
        return Flags(policy.defines, folders) | Flags(
            read.macros, read.include_folders, read.system_folders, other=policy.flags
        )
