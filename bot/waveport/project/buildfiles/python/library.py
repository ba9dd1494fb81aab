"""What a script calls of Python's library and of PyTorch."""

import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from waveport.project.buildfiles.disk import absolute
from waveport.project.buildfiles.machine import TooMuchError
from waveport.project.buildfiles.python.objects import (
    NOTHING,
    Dictionary,
    Items,
    List,
    Method,
    PathText,
    Unknown,
    Value,
    either,
    for_each,
    from_truth,
    is_known,
    items_of,
    text_of,
    texts_in,
    truth_of,
    usually,
)
from waveport.project.buildfiles.python.operators import bounded
from waveport.project.buildfiles.switches import Vendor, vendor_of_switch
from waveport.project.buildfiles.values import ALWAYS, NEVER, UNKNOWN, Item, safe_pattern
from waveport.project.files import may_be_gpu_file

if TYPE_CHECKING:
    from waveport.project.buildfiles.python.interpreter import Interpreter

Named = dict[str, Value]

_CONSTANTS = {
    "sys.platform": "linux",
    "os.name": "posix",
    "os.sep": "/",
    "os.path.sep": "/",
    "torch.utils.cpp_extension.IS_WINDOWS": False,
}
# What PyTorch sets for one vendor alone.
_OF_TORCH = {
    "torch.version.hip": (Vendor.AMD, UNKNOWN + "."),
    "torch.version.cuda": (Vendor.NVIDIA, UNKNOWN + "."),
    "torch.utils.cpp_extension.IS_HIP_EXTENSION": (Vendor.AMD, True),
    "torch.utils.cpp_extension.ROCM_HOME": (Vendor.AMD, "/opt/rocm"),
    "torch.utils.cpp_extension.HIP_HOME": (Vendor.AMD, "/opt/rocm"),
}
# What a user sets in the environment to build for ROCm, and so what tells a script the vendor.
_SET_FOR_ROCM = {
    "ROCM_VERSION": UNKNOWN + ".",
    **dict.fromkeys(("ROCM_HOME", "ROCM_PATH", "HIP_PATH"), "/opt/rocm"),
}
_OF_TEXTS: dict[str, Callable[..., Value]] = {
    "os.path.join": posixpath.join,
    "os.path.dirname": posixpath.dirname,
    "os.path.basename": posixpath.basename,
    "os.path.normpath": posixpath.normpath,
    "os.path.splitext": posixpath.splitext,
    "os.path.split": posixpath.split,
    "os.fspath": str,
    "str": str,
    "pathlib.Path": lambda *parts: PathText(posixpath.join(*parts or ".")),
    "platform.system": lambda: "Linux",
}
_KINDS = {
    "exists": None,
    "isfile": "file",
    "is_file": "file",
    "isdir": "folder",
    "is_dir": "folder",
}
_TEXT_METHODS = frozenset(
    {"lower", "upper", "strip", "lstrip", "rstrip", "replace", "split", "rsplit", "partition"}
    | {"startswith", "endswith", "removeprefix", "removesuffix", "splitlines", "rpartition"}
)
_SAME_ITEMS = frozenset({"list", "sorted", "set", "tuple", "reversed", "frozenset", "iter"})
_HARMLESS = frozenset({"print", "len", "isinstance", "warnings.warn"})


class Library:
    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine

    def value(self, name: str) -> Value:
        if name in _OF_TORCH:
            vendor, value = _OF_TORCH[name]
            return value if self._machine.is_on(vendor, name) else NOTHING
        return _CONSTANTS.get(name, Unknown(name))

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Unknown):
            return self.value(f"{owner.name}.{name}") if owner.name else Unknown("", owner.holds)
        if isinstance(owner, PathText):
            path = PurePosixPath(owner)
            if name in ("name", "stem", "suffix"):
                return getattr(path, name)
            if name == "parent":
                return PathText(path.parent)
            if name in ("parents", "parts"):
                return tuple(map(PathText, getattr(path, name)))
        return Method(owner, name)

    def environment(self, name: Value, default: Value = NOTHING) -> Value:
        """A user may set any variable. A CUDA switch is often meant for ROCm too."""
        vendor = vendor_of_switch(name) if isinstance(name, str) else None
        if vendor is Vendor.CUDA and not self._machine.has_amd_twin(name):
            vendor = None
        if isinstance(name, str) and default in (NOTHING, "") and name in _SET_FOR_ROCM:
            return _SET_FOR_ROCM[name] if self._machine.is_on(Vendor.AMD, name) else default
        if vendor is None:
            return either(default, Unknown(), True)
        return "1" if self._machine.is_on(vendor, name) else NOTHING if default is NOTHING else "0"

    def unknown(self, values: Sequence[Value]) -> Value:
        """The result of a call that we cannot follow, which may pass its sources on."""
        texts = tuple(text for value in values for text in texts_in(value))
        self._machine.spend(len(texts))
        sources = tuple(filter(may_be_gpu_file, (word for text in texts for word in text.split())))
        self._machine.mention(sources, self._machine.folder)
        return Unknown(holds=sources)

    # Functions

    def call(self, name: str, values: list[Value], named: Named) -> Value:
        at, last = self._machine.at, name.rpartition(".")[2]
        if name in ("os.getenv", "os.environ.get") and values:
            return self.environment(values[0], [*values, named.get("default", NOTHING)][1])
        if name in _SAME_ITEMS or name in ("copy.copy", "copy.deepcopy", "itertools.chain"):
            if values and isinstance(values[0], Dictionary) and name.startswith("copy"):
                return Dictionary(dict(values[0].table))
            return List.of([item for value in values for item in items_of(value, at)])
        if name == "dict":
            tables = [value.table for value in values if isinstance(value, Dictionary)]
            return Dictionary({k: v for table in (*tables, named) for k, v in table.items()})
        if name in ("map", "filter") and len(values) == 2:
            return self._mapped(name, *values)
        if name in ("bool", "any", "all") and len(values) == 1:
            return self._truth(name, values[0])
        if name == "getattr" and len(values) > 1 and isinstance(values[1], str):
            return self._machine.attribute(values[0], values[1])
        if name == "enumerate" and values:
            items = items_of(values[0], at)
            return List.of([i._replace(value=(n, i.value)) for n, i in enumerate(items)])
        if name in ("zip", "itertools.product") and len(values) == 2:
            return self._paired(name, *(items_of(value, at) for value in values))
        if name in _HARMLESS or last in ("info", "debug", "warning"):
            return Unknown()
        result = for_each(lambda *each: self._of_texts(name, each, named), *values)
        return self.unknown([*values, *named.values()]) if result is None else result

    def _paired(self, name: str, first: list[Item[Value]], second: list[Item[Value]]) -> Value:
        self._machine.spend(len(first) * (1 if name == "zip" else len(second)))
        pairs = zip(first, second, strict=False) if name == "zip" else product(first, second)
        return List.of([a._replace(value=(a.value, b.value)).only_if(b.usual) for a, b in pairs])

    def _mapped(self, name: str, function: Value, values: Value) -> Value:
        machine, items = self._machine, []
        for item in items_of(values, machine.at):
            result = item.value if function is NOTHING else machine.call(function, [item.value], {})
            if name == "map":
                items.append(item._replace(value=result))
            elif (truth := truth_of(result)) != NEVER:
                items.append(item.only_if(truth.usual))
            else:
                machine.remove(texts_in(item.value))
        return List.of(items)

    def _truth(self, name: str, value: Value) -> Value:
        if name == "bool":
            return from_truth(truth_of(value))
        found = NEVER
        for item in items_of(value):
            truth = truth_of(item.value)
            found |= item.present & (truth if name == "any" else ~truth)
        return from_truth(found if name == "any" else ~found)

    def _of_texts(self, name: str, values: Sequence[Value], named: Named) -> Value:
        """None for a function that we do not know."""
        machine, texts = self._machine, [text_of(value) for value in values]
        module, _, last = name.rpartition(".")
        first = texts[0] if texts else ""
        whole = absolute(first, machine.folder)
        if name in _OF_TEXTS:
            with suppress(TypeError):
                result = _OF_TEXTS[name](*texts)
                return Unknown() if len(result) > 10_000 or result == UNKNOWN else result
        if name in ("os.path.abspath", "os.path.realpath", "os.getcwd", "pathlib.Path.cwd"):
            return PathText(whole) if module == "pathlib.Path" else whole
        if name == "os.path.relpath" and texts:
            start = text_of(named.get("start", [*values, "."][1]))
            return posixpath.relpath(whole, absolute(start, machine.folder))
        if module == "os.path" and last in _KINDS:
            return from_truth(machine.exists(whole, _KINDS[last]))
        if name in ("glob.glob", "glob.iglob") and texts:
            deep = truth_of(named.get("recursive", False)).usual
            return self._glob(first if deep else first.replace("**", "*"), str)
        if name in ("os.listdir", "os.walk") and UNKNOWN not in first:
            return self._listing(first, deep=name == "os.walk")
        if name == "shutil.which" and (found := machine.has_tool(first)):
            return f"/usr/bin/{first}" if found.usual else NOTHING
        if name == "int" and len(values) == 1:
            number = first if isinstance(values[0], str) else text_of(values[0] is True or first)
            return {"True": 1, "False": 0}.get(
                number, int(number) if _is_number(number) else Unknown()
            )
        if name == "range" and all(isinstance(v, int) and abs(v) < 1000 for v in values):
            with suppress(TypeError, ValueError):
                return tuple(range(*values))
        if name in ("re.search", "re.match", "re.fullmatch") and len(texts) == 2:
            pattern = safe_pattern(first, len(texts[1])) if is_known(texts[1]) else None
            if pattern:
                return True if getattr(pattern, last)(texts[1]) else NOTHING
        return None

    def _glob(self, pattern: str, kind: Callable[[str], str]) -> Value:
        machine = self._machine
        if UNKNOWN in pattern:
            return Unknown()
        machine.spend(50)
        found = machine.disk.glob(absolute(pattern, machine.folder))
        if not posixpath.isabs(pattern):
            found = tuple(posixpath.relpath(path, machine.folder) for path in found)
        machine.handle(found)
        return List.of([Item(kind(path), machine.at) for path in found])

    def _listing(self, folder: str, *, deep: bool) -> Value:
        machine, disk = self._machine, self._machine.disk
        top = absolute(folder, machine.folder)

        def names(parent: str, keeps: Callable[[str], bool]) -> Value:
            paths = filter(keeps, disk.glob(f"{parent}/*"))
            return List.of([Item(posixpath.basename(path), machine.at) for path in paths])

        if not deep:
            return names(top, bool)
        folders = disk.glob(f"{top}/**")
        machine.spend(20 * len(folders))
        return tuple(
            (
                folder + each.removeprefix(top),
                names(each, disk.is_folder),
                names(each, disk.is_file),
            )
            for each in folders
        )

    # Methods

    def method(self, owner: Value, name: str, values: list[Value], named: Named) -> Value:
        result = None
        if isinstance(owner, List):
            result = self._of_list(owner, name, values)
        elif isinstance(owner, Dictionary):
            result = self._of_dictionary(owner, name, values, named)
        elif isinstance(owner, str) and name == "join" and values:
            result = _joined(owner, values[0])
        elif isinstance(owner, PathText):
            result = for_each(partial(self._of_path, owner, name), *values)
        elif isinstance(owner, str):
            result = for_each(partial(self._of_text, owner, name, named), *values)
        return self.unknown([owner, *values, *named.values()]) if result is None else result

    def _of_list(self, owner: List, name: str, values: list[Value]) -> Value:
        machine, items = self._machine, items_of(owner)
        if name == "copy":
            return List.of(items)
        if name in ("append", "add", "insert") and values:
            items.append(Item(values[-1], machine.at))
        elif name in ("extend", "update") and values:
            items += items_of(values[0], machine.at)
        elif name in ("remove", "discard") and values:
            items = [item for item in items if item.value != values[0]]
            machine.remove(texts_in(values[0]))
        elif name == "clear":
            items = []
        elif name not in ("sort", "reverse"):
            return Unknown()
        if values and name not in ("remove", "discard"):
            machine.handle(texts_in(values[-1]))
        machine.spend(len(items) // 16)
        if len(items) > 100_000:
            raise TooMuchError
        machine.assign(owner.table, "", Items(tuple(items)))
        return NOTHING

    def _of_dictionary(
        self, owner: Dictionary, name: str, values: list[Value], named: Named
    ) -> Value:
        machine = self._machine
        table = {key: value for key, value in owner.table.items() if value is not None}
        if name in ("keys", "values", "items"):
            return tuple(getattr(table, name)())
        if name == "copy":
            return Dictionary(table)
        if name == "update":
            for other in (*(v.table for v in values if isinstance(v, Dictionary)), named):
                for key, value in other.items():
                    machine.assign(owner.table, key, value)
            return NOTHING
        if name in ("get", "setdefault", "pop") and values and is_known(values[0]):
            found = table.get(values[0], [*values, NOTHING][1])
            if name != "get":
                machine.assign(owner.table, values[0], None if name == "pop" else found)
            return found
        return None

    def _of_path(self, path: PathText, name: str, *values: Value) -> Value:
        machine, texts = self._machine, [text_of(value) for value in values]
        whole = absolute(path, machine.folder)
        if name in ("resolve", "absolute"):
            return PathText(whole)
        if name in _KINDS:
            return from_truth(machine.exists(whole, _KINDS[name]))
        if name in ("glob", "rglob", "iterdir"):
            pattern = "**/" * (name == "rglob") + [*texts, "*"][0]
            return self._glob(posixpath.join(path, pattern), PathText)
        if name == "relative_to" and texts:
            return PathText(posixpath.relpath(whole, absolute(texts[0], machine.folder)))
        if name in ("joinpath", "with_suffix", "with_name", "as_posix", "match"):
            with suppress(TypeError, ValueError):
                result = getattr(PurePosixPath(path), name)(*texts)
                return (
                    PathText(bounded(str(result))) if isinstance(result, PurePosixPath) else result
                )
        return None

    def _of_text(self, text: str, name: str, named: Named, *values: Value) -> Value:
        if name == "format":
            known = {str(n): v for n, v in enumerate(values)} | named
            counted = map(str, range(len(text)))

            def filled(field: re.Match[str]) -> str:
                return text_of(usually(known.get(field[1] or next(counted))))[:1000]

            return bounded(re.sub(r"\{([^{}]*)\}", filled, text))
        if name not in _TEXT_METHODS or not all(map(is_known, values)):
            return None
        if UNKNOWN in text and name in ("startswith", "endswith", "split", "splitlines"):
            return Unknown()
        if name == "replace" and len(text) * len(text_of(values[-1] if values else "")) > 10**6:
            return Unknown()
        with suppress(TypeError, ValueError):
            result = getattr(text, name)(*values)
            at = self._machine.at
            return List.of([Item(e, at) for e in result]) if isinstance(result, list) else result
        return Unknown()


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text))


def _joined(separator: str, values: Value) -> Value:
    items = [item for item in items_of(values) if item.usual is not False]
    texts = [text_of(usually(item.value)) if item.usual else UNKNOWN for item in items]
    if sum(map(len, texts)) + len(separator) * len(texts) > 10**5:
        return Unknown()
    is_fixed = all(item.present == ALWAYS and is_known(item.value) for item in items_of(values))
    return separator.join(texts) if is_fixed else either(separator.join(texts), Unknown(), True)
