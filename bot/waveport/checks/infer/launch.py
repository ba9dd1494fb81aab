"""The launch line of a draft, and the case values that it needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from waveport.checks.infer.signature import KernelParameter, KernelSignature, element_of, parts_of
from waveport.checks.infer.site import LaunchSite

_BLOCKS, _BLOCK, _SHARED_BYTES = 8, 256, 16384
_BLOCK_NAME = re.compile(r"(?i)thread|block_?(?:size|dim)|^block$|^n?tpb$|^bs$")
_SHARED_NAME = re.compile(r"(?i)smem|shmem|shared")


@dataclass
class DraftLaunch:
    kernel: KernelSignature
    meanings: dict[str, str]  # with the template's arguments
    template: list[str] = field(default_factory=list)
    configuration: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    values: dict[str, float | None] = field(default_factory=dict)  # None: a size, still to choose
    guesses: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        template = f"<{', '.join(self.template)}>" if self.template else ""
        configuration, arguments = ", ".join(self.configuration), ", ".join(self.arguments)
        return (
            f"{self.kernel.namespace}{self.kernel.name}{template}<<<{configuration}>>>({arguments})"
        )

    @property
    def sizes(self) -> list[str]:
        return [name for name, value in self.values.items() if value is None]


def plan_launch(
    kernel: KernelSignature, site: LaunchSite | None, meanings: Mapping[str, str]
) -> DraftLaunch:
    launch = DraftLaunch(kernel, dict(meanings))
    for position, parameter in enumerate(kernel.template):
        _choose_template_argument(launch, parameter, site, position)
    passed = site.arguments if site else []
    for parameter, argument in zip(kernel.parameters, [*passed, *[""] * 100], strict=False):
        launch.arguments.append(_argument(launch, parameter, argument))
        varies = _literal(argument) is None and argument not in meanings
        if site and varies and parameter.name in launch.values:
            site.given.setdefault(argument, parameter.name)
    if not (site and _configure_as_at(site, launch)):
        _guess_configuration(launch)
    launch.guesses = list(dict.fromkeys(launch.guesses))
    return launch


def _choose_template_argument(
    launch: DraftLaunch, parameter: KernelParameter, site: LaunchSite | None, position: int
) -> None:
    if "..." in parameter.type + parameter.name:
        return
    given = site.template[position] if site and position < len(site.template) else ""
    resolved = site.resolved(given) if site and given else None
    if resolved and not resolved[1]:
        value = resolved[0]
    elif parameter.default and not given:
        value = re.sub(r"\w+", lambda word: _in_template(launch, word[0]), parameter.default)
    else:
        value = _guess_template_argument(parameter, launch.meanings)
        launch.guesses.append("the template's arguments")
        if site and given:
            value = site.given.setdefault(given, value)
    launch.template.append(value)
    launch.meanings[parameter.name] = value


def _in_template(launch: DraftLaunch, word: str) -> str:
    is_earlier = any(each.name == word for each in launch.kernel.template[: len(launch.template)])
    return launch.meanings[word] if is_earlier else word


def _guess_template_argument(parameter: KernelParameter, meanings: Mapping[str, str]) -> str:
    name = parameter.name
    if parameter.type in ("typename", "class"):
        return "int" if re.search(r"(?i)idx|index|^int", name) else "float"
    if parameter.type == "bool":
        return "false"
    if not element_of(parameter.type, meanings):
        return f"{parameter.type}{{}}"
    if re.search(r"(?i)(?:warp|wave)_?size", name):
        return "32"
    if re.search(r"(?i)per|unroll|vec|items|warps|ilp", name):
        return "4"
    return str(_BLOCK) if _BLOCK_NAME.search(name) else "16" if "tile" in name.lower() else "32"


def _argument(launch: DraftLaunch, parameter: KernelParameter, passed: str) -> str:
    name, spelled = parameter.name, parameter.type
    if parameter.stars:
        return name
    dtype, count = element_of(spelled, launch.meanings) or ("", 0)
    if count != 1:
        launch.guesses.append(name)
        return "{}"
    literal = _literal(launch.meanings.get(passed, passed) or parameter.default)
    if dtype == "bool":
        launch.values[name] = int(literal or 0)
    elif "int" in dtype:
        launch.values[name] = _guess_integer(name) if literal is None else int(literal)
    else:
        launch.values[name] = literal or (1e-5 if "eps" in name.lower() else 0.5)
    return f"float({name})" if dtype.endswith("float16") else name


def _literal(text: str) -> float | None:
    if text in ("true", "false"):
        return text == "true"
    number = re.fullmatch(r"(-?\d{1,15}\.?\d*(?:e-?\d\d?)?)[fulFUL]*", text)
    return float(number[1]) if number else None


def _guess_integer(name: str) -> int | None:
    if re.search(r"(?i)offset|start|begin|seed|(?:^|_)(?:pad|base)", name):
        return 0
    return _SHARED_BYTES if _SHARED_NAME.search(name) else None


def _configure_as_at(site: LaunchSite, launch: DraftLaunch) -> bool:
    """What the launcher knows and the kernel is not told, such as `rows`, joins the case."""
    parts = [site.resolved(part) for part in site.configuration]
    if len(parts) == 3 and parts[2] is None:
        parts[2] = str(_SHARED_BYTES), []
        launch.guesses.append("the shared memory")
    pointers = {each.name for each in launch.kernel.parameters if each.stars}
    if len(parts) < 2 or not all(part and pointers.isdisjoint(part[1]) for part in parts):
        return False
    added: dict[str, float | None] = {}
    for position, (text, free) in enumerate(filter(None, parts)):
        if text.startswith("dim3(") and len(sizes := parts_of(text[5:-1])) == 1:
            text = sizes[0]
        launch.configuration += [text] * (position < 2 or text != "0")
        for name in free:
            whole = (None, _BLOCK, _SHARED_BYTES)[position] if text == name else None
            added[name] = whole or (_BLOCK if _BLOCK_NAME.search(name) else added.get(name))
    launch.values = added | launch.values
    return True


def _guess_configuration(launch: DraftLaunch) -> None:
    launch.guesses.append("the grid and the block")
    body, sizes = launch.kernel.body, launch.sizes
    axes = next((n for n in (3, 2) if f"Idx.{'xyz'[n - 1]}" in body), 1)
    threads = next((n for n in (3, 2) if f"threadIdx.{'xyz'[n - 1]}" in body), 1)
    block = [[str(_BLOCK)], ["16", "16"], ["8", "8", "4"]][threads - 1]
    lengths = [size for size in sizes if not re.search(rf"\*\s*{size}\b|\b{size}\s*\*", body)]
    grid = []
    for index, axis in enumerate("xyz"[:axes]):
        position = re.search(rf"(\w+)\s*=([^;]*\bblockIdx\.{axis}\b[^;]*);", body)
        stride = position and re.search(
            rf"(\w+)\s*\*[\s(\w)]*blockIdx\.{axis}|blockIdx\.{axis}\s*\*\s*(\w+)", position[2]
        )
        per_thread = bool(position and f"threadIdx.{axis}" in position[2])
        if stride and per_thread and (width := stride[1] or stride[2]) in launch.meanings:
            block[index : index + 1] = [_in_template(launch, width)]
        limit = position and re.search(rf"\b{position[1]}\s*(?:<|>=)\s*(\w+)\s*[;)&|?]", body)
        count = limit[1] if limit and limit[1] in sizes else None
        if f"blockIdx.{axis}" not in body:
            grid.append("1")
        elif per_thread and (count := count or next(iter(lengths), None)):
            width = [*block, "1", "1"][index]
            spare = int(width) - 1 if width.isdigit() else f"{width} - 1"
            grid.append(f"({count} + {spare}) / {width}")
        else:
            grid.append(
                count or _unused_size(launch, grid, f"blocks_{axis}" if axes > 1 else "blocks")
            )
    launch.configuration = [
        each[0] if len(each) == 1 else f"dim3({', '.join(each)})" for each in (grid, block)
    ]
    launch.configuration += [str(_SHARED_BYTES)] * bool(re.search(r"extern\s+__shared__", body))


def _unused_size(launch: DraftLaunch, grid: list[str], name: str) -> str:
    """A size that the kernel is given and never reads is likely the grid's; else a new one is."""
    for size in launch.sizes:
        if size not in grid and not re.search(rf"\b{size}\b", launch.kernel.body):
            return size
    launch.values = {name: _BLOCKS} | launch.values
    return name
