"""The flags in compile_commands.json, whether nvcc, hipcc or clang was to read them."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from waveport.project.files import SOURCE_SUFFIXES
from waveport.vendors.naming import vendor_by_name

FILE_NAME = "compile_commands.json"
MAX_BYTES = 256 * 2**20

_MAX_OPTION_FILE_BYTES = 2**20
# Each spelling of a flag that takes a value, and clang's own. The longest comes first.
_VALUED = {
    "--undefine-macro": "-U",
    "--system-include": "-isystem",
    "--define-macro": "-D",
    "--include-path": "-I",
    "--options-file": "@",
    "--pre-include": "-include",
    "-include-pch": "",
    "-idirafter": "-idirafter",
    "-Xcompiler": "",
    "-Xlinker": "",
    "-include": "-include",
    "-imacros": "-imacros",
    "-isystem": "-isystem",
    "-Xclang": "",
    "-Xptxas": "",
    "-iquote": "-iquote",
    "-mllvm": "-mllvm",
    "--std": "-std=",
    "-optf": "@",
    "-std": "-std=",
    "-D": "-D",
    "-I": "-I",
    "-U": "-U",
    "@": "@",
}
_NAMES_A_PATH = ("-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros")
# What changes the code that clang generates, or the code that it accepts.
_OF_CLANG = re.compile(
    r"-O[0-3sz]?|-Ofast|--gpu-max-threads-per-block=\d+|-ffp-contract=[\w-]+"
    r"|-m(no-)?(unsafe-fp-atomics|wavefrontsize64|cumode|tgsplit)|-mcode-object-version=\d"
    r"|-f(no-)?(fast-math|finite-math-only|unsafe-math-optimizations|math-errno|signed-zeros"
    r"|gpu-flush-denormals-to-zero|gpu-approx-transcendentals|gpu-defer-diag|ms-extensions"
    r"|hip-fp32-correctly-rounded-divide-sqrt|offload-uniform-block|unroll-loops|slp-vectorize"
    r"|strict-aliasing|exceptions|rtti|char8_t|(template|constexpr|bracket)-(depth|steps)=\d+)"
)
_FOR_HIP = re.compile(r"(?:^|[\s/\"])(?:hipcc\b|-x\s*hip\b|--offload-arch=gfx|--amdgpu-target=)")


class CompileCommandsError(Exception):
    """The message says what is wrong with the file, without naming it."""


@dataclass(frozen=True)
class CompileCommand:
    """How one file is compiled."""

    line: str | Sequence[str]
    folder: Path
    for_hip: bool  # else for NVIDIA
    written_in: str  # where the project lay when the file was written
    top: Path  # where it lies now

    def flags(self) -> list[str]:
        """Raises `CompileCommandsError`."""
        return list(self._flags(_words(self.line), nested=False))

    def _flags(self, words: Sequence[str], nested: bool) -> Iterator[str]:
        rest = iter(words)
        for word in rest:
            spelled = next((each for each in _VALUED if word.startswith(each)), None)
            if spelled is None or word.startswith("-stdlib"):
                if self.for_hip and _OF_CLANG.fullmatch(word):
                    yield word
                continue
            flag = _VALUED[spelled]
            value = word.removeprefix(spelled).removeprefix("=") or next(rest, "")
            lists = not self.for_hip and flag in (*_NAMES_A_PATH, "@")  # nvcc takes "a,b"
            for each in value.split(",") if lists else [value]:
                if flag == "@" and not nested:
                    yield from self._flags(self._option_file(each), nested=True)
                elif flag != "@":
                    yield from self._valued(flag, each)

    def _valued(self, flag: str, value: str) -> Iterator[str]:
        if flag in _NAMES_A_PATH:
            path = self._path(value)
            is_toolkit = not self.for_hip and os.path.lexists(path / "crt/host_config.h")
            searched_for = flag in ("-include", "-imacros") and not os.path.lexists(path)
            if not is_toolkit:
                yield from (flag, value if searched_for else str(path))
        elif flag == "-mllvm":
            yield from (flag, value) if value.startswith("-amdgpu-") else ()
        elif flag and value and (self.for_hip or not _means_nvidia(value.partition("=")[0])):
            yield flag + value

    def _path(self, value: str) -> Path:
        return _moved(self.folder / value, self.written_in, self.top)

    def _option_file(self, name: str) -> list[str]:
        try:
            with self._path(name).open("rb") as file:
                return _words(os.fsdecode(file.read(_MAX_OPTION_FILE_BYTES)))
        except OSError:
            return []  # its include folders are worked out as if there were no database


class CompileCommands:
    """The entries for GPU code, by path below `top`. Raises `CompileCommandsError`."""

    def __init__(self, file: Path, top: Path, paths: Collection[str]) -> None:
        self.file = file
        self.listed: dict[str, CompileCommand] = {}
        for number, entry in enumerate(_entries(file), 1):
            line, folder, name = _parts(entry, number)
            text = line if isinstance(line, str) else " ".join(line)
            for_hip = bool(_FOR_HIP.search(text)) or name.lower().endswith(".hip")
            if not for_hip and not name.lower().endswith(SOURCE_SUFFIXES):
                continue
            whole = os.path.normpath(file.parent / folder / name)
            if (path := _in_project(whole, top, paths)) is None:
                continue
            if path not in self.listed or for_hip > self.listed[path].for_hip:
                written_in = whole.removesuffix(path).rstrip("/")
                self.listed[path] = CompileCommand(
                    line, file.parent / folder, for_hip, written_in, top
                )

    def nearest(self, path: str) -> CompileCommand | None:
        """A new file is likely to be compiled as its neighbours are."""
        if path in self.listed:
            return self.listed[path]
        shared = {other: len(posixpath.commonpath([path, other])) for other in self.listed}
        return self.listed[max(shared, key=shared.__getitem__)] if shared else None


def find_database(root: Path, named: str | None) -> Path | None:
    if named is not None:
        return root / named
    places = (root / FILE_NAME, *sorted(root.glob(f"*build*/{FILE_NAME}")))
    return next((place for place in places if place.is_file()), None)


def _entries(file: Path) -> list[object]:
    try:
        if not file.is_file():
            raise CompileCommandsError("there is no such file")
        if file.stat().st_size > MAX_BYTES:
            raise CompileCommandsError(f"it is over the limit of {MAX_BYTES // 2**20} MiB")
        entries = json.loads(file.read_bytes())
    except OSError as error:
        raise CompileCommandsError(str(error.strerror)) from None
    except UnicodeDecodeError:
        raise CompileCommandsError("it is not UTF-8, as JSON requires") from None
    except (ValueError, RecursionError) as error:
        raise CompileCommandsError(f"it is not valid JSON: {error}") from None
    if not isinstance(entries, list):
        raise CompileCommandsError("it should hold a list of entries")
    return entries


def _parts(entry: object, number: int) -> tuple[str | list[str], str, str]:
    if isinstance(entry, dict):
        line = entry.get("arguments") or entry.get("command")
        folder, name = entry.get("directory", "."), entry.get("file")
        texts = [*(line if isinstance(line, list) else [line]), folder, name]
        if all(isinstance(text, str) and "\0" not in text for text in texts):
            assert isinstance(line, str | list)
            return line, folder, str(name)
    raise CompileCommandsError(
        f'entry {number} needs a "file", and a "command" or "arguments", as text'
    )


def _words(line: str | Sequence[str]) -> list[str]:
    try:
        return shlex.split(line) if isinstance(line, str) else list(line)
    except ValueError as error:
        raise CompileCommandsError(f"a command cannot be read: {str(error).lower()}") from None


def _in_project(whole: str, top: Path, paths: Collection[str]) -> str | None:
    """By its longest ending, as the file may have been written on another machine."""
    if whole.startswith(f"{top}/"):
        endings = [whole.removeprefix(f"{top}/")]
    else:
        parts = whole.split("/")
        endings = ["/".join(parts[start:]) for start in range(1, len(parts))]
    return next((ending for ending in endings if ending in paths), None)


def _moved(path: Path, old: str, new: Path) -> Path:
    plain = Path(os.path.normpath(path))
    return new / plain.relative_to(old) if old and plain.is_relative_to(old) else plain


def _means_nvidia(macro: str) -> bool:
    return macro.startswith(("__CUDA", "__NV")) or vendor_by_name(macro) is False
