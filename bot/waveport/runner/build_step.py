"""The build step, from choosing the sources to its record."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from waveport.build import missing, record
from waveport.build.blame import Blame, NewError
from waveport.build.compiling import Compiling
from waveport.build.confirming import Findings
from waveport.build.invocation import Planner
from waveport.build.pairs import Pair, build_pairs
from waveport.build.pytorch.hipify import HipifyError
from waveport.build.recipe import Recipe, recipes_for, why_nvidia_only
from waveport.build.resources import kernel_changes
from waveport.build.sides import BuildSides
from waveport.build.toolchain import HipCompiler, ToolchainError, find_hip_compiler
from waveport.cache import cache_folder
from waveport.checks.knobs import is_declared
from waveport.checks.table import Check
from waveport.project.compile_commands import CompileCommandsError
from waveport.project.flags import NO_FLAGS, Flags
from waveport.results import MAX_BUILD_ROWS, MAX_FAILURES, Build, BuiltFile, Missing, Status
from waveport.runner.context import Context
from waveport.trees.git import GitError

MAX_SOURCES = 500


def build_change(
    context: Context, checks: Sequence[Check], progress: Callable[[str], None]
) -> Build | None:
    if not context.config.build.enabled:
        return None
    step = _Step(context, checks, progress)
    try:
        return step.run()
    except CompileCommandsError as error:
        return step.result(Status.ERROR, reason=f"{step.compile_commands}: {error}.")
    except GitError as error:
        return step.result(Status.ERROR, reason=f"The base cannot be read: {error}.")


class _Step:
    def __init__(
        self, context: Context, checks: Sequence[Check], progress: Callable[[str], None]
    ) -> None:
        self._context = context
        self._checks = checks
        self._progress = progress
        self._compiler: HipCompiler | None = None
        self._no_compiler = ""
        try:
            self._compiler = find_hip_compiler()
        except ToolchainError as error:
            self._no_compiler = f"There is no HIP compiler: {error}."
        self._cache = cache_folder(context.work)
        self._planner = Planner(self._compiler, self._cache)
        self._targets = list(context.config.policy.targets)
        self._unbuilt: dict[str, BuiltFile] = {}
        self._lacked: dict[Missing, set[str]] = {}  # the sources that need each
        self._announced: set[Missing] = set()
        self._tenths_done = 0
        self.compile_commands: str | None = None

    def result(self, status: Status, **parts: object) -> Build:
        compiler, torch = self._compiler, self._planner.used_torch
        release = compiler and compiler.release
        lacked = [m.model_copy(update={"files": len(paths)}) for m, paths in self._lacked.items()]
        lacked.sort(key=lambda each: not each.command)
        about = {
            "compiler": compiler and compiler.version,
            "headers": release and "{}.{}".format(*release),
            "torch": torch and torch.version,
            "targets": [target.name for target in self._targets],
            "compile_commands": self.compile_commands,
            "missing": lacked[:MAX_FAILURES],
        }
        return Build.model_validate({"status": status, **about, **parts})

    def run(self) -> Build:
        context = self._context
        sides = BuildSides(context.root, context.config.policy, context.baseline)
        statements = sides.head.statements
        if file := statements.compile_commands_path:
            self.compile_commands = sides.shown(file)
        if isinstance(statements.compile_commands, CompileCommandsError):
            raise statements.compile_commands
        paths = sides.reached(statements.commands)
        if not paths:
            where = "The change reaches" if context.baseline else "The project has"
            return self.result(Status.SKIPPED, reason=f"{where} no GPU source.")
        chosen = paths[:MAX_SOURCES]
        recipes = self._plan(sides, chosen)
        pairs = []
        if self._compiler and recipes:
            names = ", ".join(target.name for target in self._targets)
            count = len({recipe.path for recipe in recipes})
            self._progress(f"Building for {names}: {count} of the project's files")
            seconds = context.config.build.timeout
            compiling = Compiling(self._compiler, self._cache, context.work, seconds)
            pairs = build_pairs(compiling, recipes, lambda done: self._tell(done, len(recipes)))
        return self._judge(sides, chosen, pairs, left_out=len(paths) - len(chosen))

    def _plan(self, sides: BuildSides, paths: Sequence[str]) -> list[Recipe]:
        compiler, recipes = self._compiler, []
        seconds = min(60, self._context.config.build.timeout)
        unknown = [t for t in self._targets if compiler and not compiler.knows(t.name, seconds)]
        no_target = [missing.no_target(compiler, t.name) for t in unknown if compiler]
        self._targets = [target for target in self._targets if target not in unknown] or unknown
        for path in paths:
            extra, shown = _of_check(path, sides, self._checks), sides.shown(path)
            compilation = sides.head.compilation(path, self._targets[0], extra)
            if reason := why_nvidia_only(compilation, sides):
                self._unbuilt[path] = BuiltFile(
                    path=shown, status="not-built", reason=reason, nvidia_only=True
                )
                continue
            lacked = no_target * (self._targets == unknown) + self._planner.lacks(compilation)
            for each in (*no_target, *lacked):
                self._lacked.setdefault(each, set()).add(path)
            if lacked:
                reason = f"It needs {lacked[0].what}, which is not on this machine."
                self._unbuilt[path] = BuiltFile(
                    path=shown, status="not-built", reason=reason, lacks=True
                )
                continue
            try:
                recipes += recipes_for(compilation, self._targets, extra, sides, self._planner)
            except HipifyError as error:
                self._unbuilt[path] = BuiltFile(path=shown, status="not-built", reason=f"{error}.")
        return recipes

    def _tell(self, done: Iterable[Pair], total: int) -> None:
        """A build can take minutes, and what is missing should not wait for its end."""
        outcomes = [pair.head for pair in done]
        for lacked in (*self._lacked, *(each.missing for each in outcomes)):
            if lacked and lacked.command and lacked not in self._announced:
                self._announced.add(lacked)
                self._progress(f"Going on without {lacked.what}. To get it: {lacked.command}")
        if (tenths := 10 * len(outcomes) // total) > self._tenths_done and total >= 20:
            self._tenths_done = tenths
            self._progress(f"Compiled {len(outcomes)} of {total}")

    def _judge(
        self, sides: BuildSides, paths: Sequence[str], pairs: Sequence[Pair], left_out: int
    ) -> Build:
        findings, headers = Findings(sides), self._compiler.release if self._compiler else None
        blame = Blame(sides, pairs, findings, headers)
        new: list[tuple[NewError, Pair]] = []
        for pair in pairs:
            path, lacked = pair.recipe.path, pair.head.missing
            errors, reason = blame.of(pair)
            new += ((error, pair) for error in errors)
            if lacked and not errors:
                self._lacked.setdefault(lacked, set()).add(path)
            if reason and path not in self._unbuilt:
                reason = f"For {pair.target}: " * (len(self._targets) > 1) + reason
                self._unbuilt[path] = BuiltFile(
                    path=sides.shown(path), status="not-built", reason=reason, lacks=bool(lacked)
                )
        for _, pair in new:
            path = pair.recipe.path
            self._unbuilt[path] = BuiltFile(path=sides.shown(path), status="failed")
        files = [
            self._unbuilt.get(path) or BuiltFile(path=sides.shown(path), status="built")
            for path in paths
        ]
        records = record.error_records(sides, new)
        kernels, unchanged = kernel_changes(sides, pairs)
        compiled = (
            record.compiled_findings(sides, pairs, findings, headers) if sides.baseline else ()
        )
        statuses = Counter(each.status for each in files)
        return self.result(
            Status.FAILED if records else Status.PASSED if statuses["built"] else Status.SKIPPED,
            reason=self._no_compiler if _names_a_compiler() else "",
            files=files,
            files_left_out=left_out,
            errors=record.at_most(records, MAX_FAILURES),
            errors_left_out=len(records[MAX_FAILURES:]),
            warnings=record.at_most(record.warning_records(sides, pairs, findings), MAX_FAILURES),
            compiled=list(compiled)[:MAX_FAILURES],
            kernels=kernels[:MAX_BUILD_ROWS],
            kernels_left_out=len(kernels[MAX_BUILD_ROWS:]),
            kernels_unchanged=unchanged,
        )


def _names_a_compiler() -> bool:
    """Then it matters why none was found."""
    return bool(os.environ.get("HIPCXX") or os.environ.get("ROCM_PATH"))


def _of_check(path: str, sides: BuildSides, checks: Sequence[Check]) -> Flags:
    """What the first check of this source needs."""
    for check in checks:
        if (sides.root / check.source).resolve() == sides.top / path:
            text = sides.head.compilation(path).code
            knobs = check.loaded_knobs.defaults.items()
            macros = {k: v for k, v in knobs if not is_declared(k, text)}
            values = {
                name: str(int(value) if isinstance(value, bool) else value)
                for name, value in {**macros, **check.defines}.items()
            }
            folders = (os.path.relpath(sides.root / f, sides.top) for f in (*check.include, "."))
            return Flags(values, tuple(folders), other=tuple(check.flags.get("hip", ())))
    return NO_FLAGS
