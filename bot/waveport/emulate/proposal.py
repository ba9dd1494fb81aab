"""Guesses the command that builds and runs a project's tests."""

import re
import shlex
from collections.abc import Sequence

from waveport.trees.tree import Tree

_PYTEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_TORCH_EXTENSION = re.compile(rb"CUDAExtension|cpp_extension")
_CMAKE_TESTS = re.compile(rb"(?im)^[^#\n]*\b(?:enable_testing *\(|include *\( *CTest\b)")
_GPU_BUILD = re.compile(rb"(?i)cuda|nvcc|hip")
_TEST_OPTION = re.compile(rb"(?im)^\s*option *\( *(\w*TEST(?:S|ING)?)\s+\"[^\"]*\"\s*(?:OFF\s*)?\)")
_MAKE_TARGETS = ("test", "check", "tests", "run")
_MOST_FILES_READ = 300


def propose_command(tree: Tree, prefix: str, settings: Sequence[str] = ()) -> list[str] | None:
    """For the folder `prefix` of the tree, which is empty or ends in a slash.

    `settings` are what Make or CMake needs to build the GPU code, as in USE_CUDA=1.
    """
    paths = [path.removeprefix(prefix) for path in tree.paths() if path.startswith(prefix)]

    def text(name: str) -> bytes:
        content = tree.read([prefix + name])[prefix + name]
        return content if isinstance(content, bytes) else b""

    tests = list(filter(_PYTEST_FILE.fullmatch, paths))
    modules = sorted((path for path in paths if path.endswith(".py")), key=lambda p: p.count("/"))
    if tests and any(_TORCH_EXTENSION.search(text(path)) for path in modules[:_MOST_FILES_READ]):
        folders = [
            name for name in ("tests", "test") if any(p.startswith(f"{name}/") for p in tests)
        ]
        return ["python3", "-m", "pytest", *folders[:1]]
    if _CMAKE_TESTS.search(lists := text("CMakeLists.txt")) and _GPU_BUILD.search(lists):
        switches = (f"{name.decode()}=ON" for name in _TEST_OPTION.findall(lists))
        options = "".join(f" -D{setting}" for setting in (*switches, *settings))
        steps = (f"cmake -B build{options}", "cmake --build build", "ctest --test-dir build")
        return ["sh", "-c", " && ".join(steps)]
    makefile = text("GNUmakefile") or text("makefile") or text("Makefile")
    for target in _MAKE_TARGETS if _GPU_BUILD.search(makefile) else ():
        if rule := re.search(rb"(?m)^%s[ \t]*::?(?![:=])(.*)" % target.encode(), makefile):
            make = ["make", *settings]
            if rule[1].strip():
                return [*make, target]
            return ["sh", "-c", f"{shlex.join(make)} && {shlex.join([*make, target])}"]
    return None
