"""A PyTorch extension builds for AMD where PyTorch does. Its nvcc flags and tests must give way."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from waveport.findings import Edit, apply_edits
from waveport.port.builds.edited import EditedBuild, by_hand, in_style_of
from waveport.port.builds.flags import Sources
from waveport.vendors.nvcc_flags import FOR_THE_HOST_COMPILER, LINK_LIBRARIES, PLAIN, VALUED
from waveport.verify.project_build import ProjectBuild

_ON_AMD = "torch.version.hip"
_KNOWS_AMD = re.compile(r"torch\.version\.hip|ROCM_HOME|IS_HIP_EXTENSION|\bhipcc\b")
_HELPER = '''

def for_this_gpu(flags):
    """nvcc's flags, or with a PyTorch for ROCm those that hipcc takes."""
    if not torch.version.hip:
        return flags
    if "nvcc" in flags or "cxx" in flags:  # by compiler
        return {{**flags, "nvcc": for_this_gpu(flags.get("nvcc", []))}}
    with_value = {valued}
    instead = {plain}
    kept, previous = [], ""
    for flag in flags:
        if previous not in with_value and flag.replace(" ", "=").split("=")[0] not in with_value:
            kept += instead.get(flag, flag.replace("-Xcompiler=", "")).split()
        previous = flag
    return [flag.replace("__CUDA_NO_HALF", "__HIP_NO_HALF") for flag in kept]
'''


def edit(path: str, text: str, sources: Sources, result: EditedBuild) -> None:
    if "CUDAExtension" not in text:
        if re.search(r"\bnvcc\b", text) and not _KNOWS_AMD.search(text):
            hint = by_hand(sources.targets[0])
            result.leave(path, _line_of(text, "nvcc"), "This script calls nvcc itself", hint)
        return
    result.builds.append(ProjectBuild("setup.py", path))
    if _KNOWS_AMD.search(text):
        return
    try:
        module = ast.parse(text.encode("latin-1"))
    except (SyntaxError, ValueError, RecursionError):
        hint = f"Pass nvcc's own flags only `if not {_ON_AMD}`."
        result.leave(path, 1, "This script could not be read", hint)
        return
    script = _Script(path, text, module)
    edits = [*script.flags(), *script.libraries(sources), *script.toolkit_tests()]
    if edits:
        edits.append(script.preamble(with_helper=any("for_this_gpu" in e.text for e in edits)))
        result.texts[path] = apply_edits(text.encode("latin-1"), edits).decode("latin-1")
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and "torch.version.cuda" in map(ast.unparse, node.args):
            hint = f"With ROCm it is None. If that build comes here, add `or {_ON_AMD}`."
            result.note(path, node.lineno, "CUDA's version is used as a value", hint)


def _line_of(text: str, word: str) -> int:
    return text.count("\n", 0, text.index(word)) + 1


class _Script:
    def __init__(self, path: str, text: str, module: ast.Module) -> None:
        self._path = path
        self._text = text
        self._module = module
        self._starts = [
            3 * text.startswith("\xef\xbb\xbf"),
            *accumulate(len(line) + 1 for line in text.split("\n")),
        ]

    def _around(self, node: ast.expr, before: str, after: str = "") -> Iterator[Edit]:
        start = self._starts[node.lineno - 1] + node.col_offset
        end = self._starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        yield Edit(self._path, start, start, before)
        if after:
            yield Edit(self._path, end, end, after)

    def flags(self) -> Iterator[Edit]:
        """Each extension's own list is wrapped, wherever the script has put it together."""
        for value in self._arguments("extra_compile_args"):
            listed = _entry(value, "nvcc")
            if listed is not None:
                yield from self._around(listed, "for_this_gpu(", ")")
            elif not isinstance(value, ast.Dict | ast.List):
                yield from self._around(value, "for_this_gpu(", ")")

    def libraries(self, sources: Sources) -> Iterator[Edit]:
        for value in self._arguments("libraries"):
            for name in value.elts if isinstance(value, ast.List) else ():
                if isinstance(name, ast.Constant) and name.value in LINK_LIBRARIES:
                    new = sources.library(str(name.value)) or "amdhip64"
                    yield from self._around(name, f'"{new}" if {_ON_AMD} else ')

    def _arguments(self, name: str) -> Iterator[ast.expr]:
        for call in ast.walk(self._module):
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("CUDAExtension"):
                yield from (keyword.value for keyword in call.keywords if keyword.arg == name)

    def toolkit_tests(self) -> Iterator[Edit]:
        """With ROCm, CUDA_HOME is None, and what is derived from it is not there to be tested."""
        derived = {"CUDA_HOME"}
        statements = sorted(_outside_functions(self._module.body), key=lambda pair: pair[0].lineno)
        for statement, is_guarded in statements:
            if isinstance(statement, ast.Assign) and derived & _names(statement.value):
                derived |= _names(*statement.targets)
                if not is_guarded and isinstance(statement.value, ast.Call):
                    nothing = _nothing_for(statement.targets[0])
                    yield from self._around(statement.value, f"{nothing} if {_ON_AMD} else ")
            elif (
                isinstance(statement, ast.If)
                and not is_guarded
                and derived & _names(statement.test)
            ):
                test = ast.unparse(statement.test)
                if _builds_an_extension(statement.body):
                    yield from self._around(statement.test, f"{_ON_AMD} or ")
                elif test not in ("CUDA_HOME is not None", "CUDA_HOME"):
                    is_either = isinstance(statement.test, ast.BoolOp | ast.IfExp)
                    opening = f"not {_ON_AMD} and {'(' * is_either}"
                    yield from self._around(statement.test, opening, ")" * is_either)

    def preamble(self, *, with_helper: bool) -> Edit:
        """Below the import of CUDAExtension, or the statement that holds it."""
        holders = (each for each in self._module.body if "cpp_extension" in ast.unparse(each))
        offset = self._starts[next(holders, self._module.body[0]).end_lineno or 1]
        imported = {
            alias.asname or alias.name.partition(".")[0]
            for each in self._module.body
            if isinstance(each, ast.Import) and self._starts[each.lineno - 1] < offset
            for alias in each.names
        }
        text = "import torch\n" * ("torch" not in imported)
        if with_helper:
            words = {
                re.split("[= ]", node.value)[0] if node.value not in PLAIN else node.value
                for node in ast.walk(self._module)
                if isinstance(node, ast.Constant) and isinstance(node.value, str)
            }
            valued = sorted(words.intersection(VALUED))
            plain = {flag: PLAIN[flag] for flag in sorted(words.intersection(PLAIN))}
            plain |= dict.fromkeys(sorted(words.intersection(FOR_THE_HOST_COMPILER)), "")
            entries = "".join(f'\n        "{old}": "{new}",' for old, new in plain.items())
            spelled = f"{{{entries}\n    }}" if entries else "{}"
            text += _HELPER.format(valued=str(valued).replace("'", '"'), plain=spelled)
        return Edit(self._path, offset, offset, in_style_of(self._text, text))


def _entry(value: ast.expr, key: str) -> ast.expr | None:
    pairs = zip(value.keys, value.values, strict=True) if isinstance(value, ast.Dict) else ()
    return next((v for k, v in pairs if isinstance(k, ast.Constant) and k.value == key), None)


def _outside_functions(
    body: list[ast.stmt], is_guarded: bool = False
) -> Iterator[tuple[ast.stmt, bool]]:
    """Each statement, and whether it only runs where there is a CUDA toolkit."""
    for statement in body:
        yield statement, is_guarded
        if isinstance(statement, ast.If):
            asks = "CUDA_HOME" in _names(statement.test) and not _builds_an_extension(
                statement.body
            )
            yield from _outside_functions(statement.body, is_guarded or asks)
            yield from _outside_functions(statement.orelse, is_guarded)
        elif isinstance(statement, ast.FunctionDef) and _builds_an_extension(statement.body):
            yield from _outside_functions(statement.body, is_guarded)


def _builds_an_extension(body: list[ast.stmt]) -> bool:
    return "CUDAExtension" in _names(*body)


def _names(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def _nothing_for(target: ast.expr) -> str:
    return (
        f"({', '.join(['None'] * len(target.elts))})" if isinstance(target, ast.Tuple) else "None"
    )
