"""The build step, from choosing the sources to its record."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from waveport.build.blame import Blame, NewError
from waveport.build.compiling import Compiling, Pair
from waveport.build.recipe import Recipe, recipe_for
from waveport.build.resources import kernel_changes
from waveport.build.sides import BuildSides
from waveport.build.toolchain import HipCompiler
from waveport.checks.table import Check
from waveport.process import run_limited, scrubbed_environment
from waveport.project.compile_commands import CompileCommandsError
from waveport.project.flags import NO_FLAGS, Flags
from waveport.results import MAX_BUILD_ROWS, MAX_FAILURES, Build, BuiltFile, CompilerError, Status
from waveport.runner.context import Context
from waveport.trees.git import GitError

MAX_SOURCES = 200

_DECLARED = r"\b(?:int|unsigned|long|bool|float|double|auto|\w+_t)\s+"


def build_change(
    compiler: HipCompiler,
    context: Context,
    checks: Sequence[Check],
    progress: Callable[[str], None],
) -> Build | None:
    config, targets = context.config, context.config.targets
    if not config.build.enabled:
        return None
    empty = Build(compiler=_version(compiler), targets=tuple(targets))

    def without_files(status: Status, reason: str) -> Build:
        return empty.model_copy(update={"status": status, "reason": reason})

    try:
        sides = BuildSides(context.root, config.policy, context.baseline)
        statements = sides.head.statements
        if file := statements.compile_commands_path:
            empty = empty.model_copy(update={"compile_commands": sides.shown(file)})
        if isinstance(statements.compile_commands, CompileCommandsError):
            raise statements.compile_commands
        paths = sides.reached(statements.commands)
        if not paths:
            where = "The change reaches" if context.baseline else "The project has"
            return without_files(Status.SKIPPED, f"{where} no GPU source.")
        planned = {
            p: recipe_for(p, sides, _of_check(p, sides, checks)) for p in paths[:MAX_SOURCES]
        }
        recipes = [recipe for recipe in planned.values() if isinstance(recipe, Recipe)]
        progress(f"Building for {', '.join(targets)}: {len(recipes)} of the project's files")
        compiling = Compiling(compiler, sides, context.work, config.build.timeout)
        pairs = compiling.all_of(recipes, targets)
    except CompileCommandsError as error:
        return without_files(Status.ERROR, f"{empty.compile_commands}: {error}.")
    except GitError as error:
        return without_files(Status.ERROR, f"The base cannot be read: {error}.")
    files, errors = _judged(sides, planned, pairs)
    kernels, unchanged = kernel_changes(sides, pairs)
    built = Status.PASSED if any(each.status == "built" for each in files) else Status.SKIPPED
    return empty.model_copy(
        update={
            "status": Status.FAILED if errors else built,
            "files": tuple(files),
            "files_left_out": len(paths[MAX_SOURCES:]),
            "errors": tuple(errors[:MAX_FAILURES]),
            "errors_left_out": len(errors[MAX_FAILURES:]),
            "kernels": tuple(kernels[:MAX_BUILD_ROWS]),
            "kernels_left_out": len(kernels[MAX_BUILD_ROWS:]),
            "kernels_unchanged": unchanged,
        }
    )


def _of_check(path: str, sides: BuildSides, checks: Sequence[Check]) -> Flags:
    """What the first check of this source needs."""
    for check in checks:
        if (sides.root / check.source).resolve() == sides.top / path:
            text = sides.head.compilation(path).code
            knobs = check.loaded_knobs.defaults.items()
            # A macro would break the source's own `template <int BLOCK>`.
            macros = {k: v for k, v in knobs if not re.search(rf"{_DECLARED}{k}\b", text)}
            values = {
                name: str(int(value) if isinstance(value, bool) else value)
                for name, value in {**macros, **check.defines}.items()
            }
            folders = (os.path.relpath(sides.root / f, sides.top) for f in (*check.include, "."))
            return Flags(values, tuple(folders), other=tuple(check.flags.get("hip", ())))
    return NO_FLAGS


def _judged(
    sides: BuildSides, planned: dict[str, Recipe | str], pairs: Sequence[Pair]
) -> tuple[list[BuiltFile], list[CompilerError]]:
    blame = Blame(sides, pairs)
    reasons = {path: plan for path, plan in planned.items() if isinstance(plan, str)}
    failed: set[str] = set()
    found: dict[tuple[str, int, str], tuple[NewError, dict[str, None]]] = {}
    for pair in pairs:
        new, reason = blame.of(pair)
        if new:
            failed.add(pair.recipe.path)
        elif reason:
            several = len(sides.head.policy.targets) > 1
            reasons.setdefault(pair.recipe.path, f"For {pair.target}: " * several + reason)
        for error in new:
            _, targets = found.setdefault((*error.at, error.diagnostic.message), (error, {}))
            targets[pair.target] = None

    def record(path: str) -> BuiltFile:
        if path in failed:
            return BuiltFile(path=sides.shown(path), status="failed")
        reason = reasons.get(path, "")
        status = "not-built" if reason else "built"
        return BuiltFile(path=sides.shown(path), status=status, reason=reason)

    errors: list[CompilerError] = []
    for _, (error, targets) in sorted(found.items()):
        current = _error_record(sides, error, tuple(targets))
        if errors and error.diagnostic.in_assembly and _continues(errors[-1], current):
            errors[-1] = errors[-1].model_copy(update={"end_line": current.line})
        else:
            errors.append(current)
    return list(map(record, planned)), errors


def _error_record(sides: BuildSides, error: NewError, targets: tuple[str, ...]) -> CompilerError:
    finding, diagnostic = error.confirms, error.diagnostic
    return CompilerError(
        path=sides.shown(error.at.path),
        line=max(1, error.at.line),
        end_line=max(1, error.at.line),
        message=diagnostic.message + " (in inline assembly)" * diagnostic.in_assembly,
        targets=targets,
        rule=finding.rule if finding else None,
        title=finding.title if finding else None,
        hint=finding.hint if finding else None,
    )


def _continues(last: CompilerError, current: CompilerError) -> bool:
    """The assembler reports each line of one `asm` statement."""
    alike = (last.path, last.message, last.targets) == (
        current.path,
        current.message,
        current.targets,
    )
    return alike and current.line == last.end_line + 1


def _version(compiler: HipCompiler) -> str:
    program: Path = compiler.program
    try:
        command = [str(program), "--version"]
        said = run_limited(command, timeout=60, environment=scrubbed_environment()).output
    except OSError:
        return program.name
    lines = [line for line in said.splitlines() if "clang version" in line]
    return lines[0].partition(" (")[0] if lines else program.name
