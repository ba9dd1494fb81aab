"""Builds the head and, where there is something to compare, the base, on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import psutil

from waveport.build.call import CompilerOutput
from waveport.build.compiling import Compiling
from waveport.build.recipe import Recipe

_MEMORY_TO_EXPECT = 2 * 2**30
_SECONDS_BETWEEN_NEWS = 2


@dataclass(frozen=True)
class Pair:
    recipe: Recipe
    head: CompilerOutput
    base: CompilerOutput | None  # None: the file is new, or there was nothing to compare

    @property
    def target(self) -> str:
        return self.recipe.compilation.target.name


def build_pairs(
    compiling: Compiling, recipes: Sequence[Recipe], meanwhile: Callable[[list[Pair]], None]
) -> list[Pair]:
    """While it takes long, `meanwhile` is told now and then which are done."""
    fit = psutil.virtual_memory().available // _MEMORY_TO_EXPECT
    first_target = recipes[0].compilation.target if recipes else None
    with ThreadPoolExecutor(max(1, min(_cores(), fit))) as pool:
        try:
            jobs = [
                pool.submit(
                    _pair, compiling, recipe, host=recipe.compilation.target == first_target
                )
                for recipe in recipes
            ]
            while (state := wait(jobs, timeout=_SECONDS_BETWEEN_NEWS)).not_done:
                meanwhile([job.result() for job in state.done])
            return [job.result() for job in jobs]
        except BaseException:  # a cancelled run must not wait for its compilers
            compiling.stop()
            raise


def _pair(compiling: Compiling, recipe: Recipe, *, host: bool) -> Pair:
    head = compiling.best_of(recipe.head, host=host)
    if not recipe.base or head.trouble or head.missing:
        return Pair(recipe, head, None)
    return Pair(recipe, head, compiling.best_of(recipe.base, host=host and not head.clean))


def _cores() -> int:
    """Those that this process may use, which in a container are not all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
