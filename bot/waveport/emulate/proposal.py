"""Guesses the command that builds and runs a project's tests."""

import re

from waveport.trees.tree import Tree

_PYTEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_TORCH_EXTENSION = re.compile(rb"CUDAExtension|cpp_extension")
_CMAKE_TESTS = re.compile(rb"(?im)^[^#\n]*\b(?:enable_testing *\(|include *\( *CTest\b)")
_GPU_BUILD = re.compile(rb"(?i)cuda|nvcc|hip")
_TEST_OPTION = re.compile(rb"(?im)^\s*option *\( *(\w*TEST(?:S|ING)?)\s+\"[^\"]*\"\s*(?:OFF\s*)?\)")
_MAKE_TARGETS = ("test", "check", "tests", "run")
_MOST_FILES_READ = 300


def propose_command(tree: Tree, prefix: str) -> list[str] | None:
    """For the folder `prefix` of the tree, which is empty or ends in a slash."""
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
        options = "".join(f" -D{name.decode()}=ON" for name in _TEST_OPTION.findall(lists))
        steps = (f"cmake -B build{options}", "cmake --build build", "ctest --test-dir build")
        return ["sh", "-c", " && ".join(steps)]
    makefile = text("GNUmakefile") or text("makefile") or text("Makefile")
    for target in _MAKE_TARGETS if _GPU_BUILD.search(makefile) else ():
        if re.search(rb"(?m)^%s[ \t]*::?(?!=)" % target.encode(), makefile):
            return ["make", target]
    return None
