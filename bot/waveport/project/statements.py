"""What the project states about each compilation: its configuration and its build."""

import posixpath
from collections.abc import Sequence

from waveport.lazy import lazy
from waveport.policy import Policy
from waveport.project.buildfiles.reading import BuildFiles
from waveport.project.compile_commands import (
    CompileCommand,
    CompileCommands,
    CompileCommandsError,
    find_compile_commands,
)
from waveport.project.flags import Flags, read_flags
from waveport.trees.tree import Tree


class Statements:
    def __init__(
        self, tree: Tree, policy: Policy, build_files: BuildFiles, like: "Statements | None"
    ) -> None:
        self._build_files = build_files
        # Always the first, so that a replay grows no chain of them.
        self._like: Statements | None = like and (like._like or like)
        self._tree = tree
        self._policy = policy
        self._flags: dict[str, Flags] = {}

    @lazy
    def compile_commands_path(self) -> str | None:
        if self._like:
            return self._like.compile_commands_path
        return find_compile_commands(self._tree, self._policy)

    @lazy
    def compile_commands(self) -> CompileCommands | CompileCommandsError | None:
        if self._like:
            return self._like.compile_commands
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
            is_given = command and (command.for_hip or not self._build_files.is_for_amd(path))
            stated = command.flags if command and is_given else self._build_files.flags(path)
            self._flags[path] = stated | self._configured
        return self._flags[path]

    def search_path(self, path: str) -> Sequence[str]:
        return self.flags(path).search_path

    def is_searched(self, folder: str) -> bool:
        return folder in self._searched

    @lazy
    def _searched(self) -> set[str]:
        stated = [self._configured, *(command.flags for command in self.commands.values())]
        stated += (a.flags for each in self._build_files.above("") for a in each.judged.artifacts)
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
