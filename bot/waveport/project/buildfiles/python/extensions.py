"""The extensions that a script declares, as artifacts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from waveport.project.buildfiles.artifacts import Artifact, Place
from waveport.project.buildfiles.python.objects import (
    NOTHING,
    Dictionary,
    Either,
    Extension,
    List,
    Unknown,
    Value,
    alternatives,
    items_of,
    text_of,
    texts_in,
    usually,
)
from waveport.project.buildfiles.values import UNKNOWN, Item, merged
from waveport.project.flags import Flags

if TYPE_CHECKING:
    from waveport.project.buildfiles.python.interpreter import Interpreter

_LISTS = ("include_dirs", "define_macros", "undef_macros", "libraries", "extra_compile_args")
_GPU_COMPILERS = ("nvcc", "hipcc")


class Extensions:
    def __init__(self, machine: "Interpreter") -> None:
        self._machine = machine
        self._made: list[Item[Value]] = []
        self._given: list[Item[Value]] = []  # to setup()

    def call(self, function: str, values: list[Value], named: dict[str, Value]) -> Value:
        """None, unless the call declares an extension or hands them over."""
        machine, kind = self._machine, function.rpartition(".")[2]
        if kind == "setup":
            given = items_of(named.get("ext_modules", NOTHING), machine.at)
            self._given += _flattened(given)
            return Unknown()
        arguments = dict(zip(("name", "sources"), values, strict=False)) | named
        if not kind.endswith("Extension") or "sources" not in arguments:
            return None
        machine.handle(texts_in(arguments["sources"]))
        made = Extension(kind, machine.at, {name: List.of([]) for name in _LISTS} | arguments)
        self._made.append(Item(made, machine.at, machine.is_sure))
        return made

    def artifacts(self) -> Iterator[Artifact]:
        given = [item for item in self._given if item.value is not NOTHING]
        is_whole = given and all(isinstance(item.value, Extension) for item in given)
        for item in given if is_whole else self._made:
            yield self._artifact(item)

    def _artifact(self, item: Item[Value]) -> Artifact:
        machine, extension = self._machine, item.value
        listed = _texts(extension.table["sources"], extension.at)
        sources, optional = machine.sources([i.only_if(item.usual) for i in listed], machine.folder)
        return Artifact(
            "setup.py",
            extension.kind,
            text_of(usually(extension.table.get("name"))),
            extension.at,
            sources,
            self._flags(extension, _GPU_COMPILERS),
            self._flags(extension, ("cxx", "gcc")),
            tuple(_usual(extension.table["libraries"], extension.at)),
            optional,
            hipified=extension.kind == "CUDAExtension" or bool(machine.result.hipifies),
            for_pytorch=extension.kind in ("CUDAExtension", "CppExtension"),
        )

    def _flags(self, extension: Extension, compilers: tuple[str, ...]) -> Flags:
        table, at = extension.table, extension.at
        words = [f"-I{folder}" for folder in _usual(table["include_dirs"], at)]
        for item in items_of(table["define_macros"]):
            pair = [usually(each.value) for each in items_of(usually(item.value))]
            if item.usual and len(pair) == 2:
                value = "1" if pair[1] is NOTHING else text_of(pair[1])
                words.append(f"-D{text_of(pair[0])}={value}")
        words += (f"-U{name}" for name in _usual(table["undef_macros"], at))
        extra = table["extra_compile_args"]
        if isinstance(by_compiler := usually(extra), Dictionary):
            extra = next(filter(None, map(by_compiler.table.get, compilers)), NOTHING)
        words += (item.value for item in _texts(extra, at) if item.usual)
        return self._machine.flags(words, self._machine.folder)


def _flattened(items: list[Item[Value]]) -> list[Item[Value]]:
    """With each alternative of an element as an element of its own."""
    flat: list[Item[Value]] = []
    for item in items:
        if isinstance(choice := item.value, Either):
            first, second = (
                _flattened([item._replace(value=v)]) for v in (choice.first, choice.second)
            )
            flat += merged(first, second, choice.usual)
        else:
            flat.append(item)
    return flat


def _texts(value: Value, at: Place) -> list[Item[str]]:
    texts = []
    for item in _flattened(items_of(value, at)):
        held = [text for each in alternatives(item.value) for text in texts_in(each)]
        if isinstance(item.value, str):
            texts.append(Item(str(item.value), item.at, item.usual))
        else:
            texts += (Item(text, item.at, item.usual).only_if(None) for text in held or [UNKNOWN])
    return texts


def _usual(value: Value, at: Place) -> list[str]:
    return [item.value for item in _texts(value, at) if item.usual and UNKNOWN not in item.value]
