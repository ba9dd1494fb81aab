"""Finds this machine's GPU by asking the vendor's own tools."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from waveport.process import run_limited, scrubbed_environment
from waveport.results import Device
from waveport.rocm import rocm_root, rocm_tool

PROBE_SECONDS = 60

_ARCHITECTURE = re.compile(r"gfx[0-9a-f]{3,4}\b")
_KFD_REFUSED = re.compile(r"Unable to open /dev/kfd[^:\n]*: (?:[A-Z][a-z]+(?: [a-z]+)*)?")
_AMD_SMI_QUERY = ["static", "--asic", "--board", "--json"]
_NamedGpu = tuple[str | None, str | None]  # product name and architecture; a tool may know one


class NoDeviceError(Exception):
    """Says what each tool answered."""


def find_amd_device() -> Device:
    # rocminfo goes first: it lists what the runtime can use, which ROCR_VISIBLE_DEVICES narrows.
    answers = []
    for tool, arguments, read in (
        ("rocminfo", [], _rocminfo_gpus),
        ("amd-smi", _AMD_SMI_QUERY, _amd_smi_gpus),
    ):
        try:
            listing = _ask(tool, rocm_tool(tool), arguments)
            gpus = list(read(listing))
            answers.append(f"{tool} lists no GPU")
        except NoDeviceError as error:
            listing, gpus = str(error), []
            answers.append(listing)
        # amd-smi would still list the card, from files that anyone may read.
        if not gpus and (refusal := _KFD_REFUSED.search(listing)):
            raise NoDeviceError(
                f"No AMD GPU can be used: {tool} says: {refusal[0].strip()}. The user needs the"
                " group that owns /dev/kfd, and a container needs --device /dev/kfd."
            )
        if gpus:
            name, architecture = gpus[0]
            return Device(
                vendor="amd",
                name=name or _name_by_amd_smi(architecture) or "AMD GPU",
                architecture=architecture,
                count=gpus.count(gpus[0]),
                rocm=_rocm_version(),
                detected_by=tool,
            )
    raise NoDeviceError(f"No AMD GPU was found: {'; '.join(answers)}.")


def _name_by_amd_smi(architecture: str | None) -> str | None:
    """rocminfo's is blank where libdrm's table of names is older than the card."""
    with suppress(NoDeviceError):
        gpus = _amd_smi_gpus(_ask("amd-smi", rocm_tool("amd-smi"), _AMD_SMI_QUERY))
        return next((name for name, its in gpus if its in (architecture, None)), None)
    return None


def find_nvidia_device() -> Device:
    query = ["--query-gpu=name,compute_cap", "--format=csv,noheader"]
    try:
        listing = _ask("nvidia-smi", shutil.which("nvidia-smi"), query)
    except NoDeviceError as error:
        raise NoDeviceError(f"No NVIDIA GPU was found: {error}.") from None
    gpus = re.findall(r"^(.+), (\d+)\.(\d+)\s*$", listing, re.MULTILINE)
    if not gpus:
        raise NoDeviceError("No NVIDIA GPU was found: nvidia-smi lists no GPU.")
    name, major, minor = gpus[0]
    return Device(
        vendor="nvidia",
        name=name,
        architecture=f"sm_{major}{minor}",
        count=gpus.count(gpus[0]),
        detected_by="nvidia-smi",
    )


def _ask(tool: str, path: str | None, arguments: list[str]) -> str:
    if path is None:
        raise NoDeviceError(f"{tool} is not installed")
    try:
        finished = run_limited(
            [path, *arguments], timeout=PROBE_SECONDS, environment=scrubbed_environment()
        )
    except OSError as error:
        raise NoDeviceError(f"{tool} cannot start ({error.strerror})") from None
    if finished.timed_out:
        raise NoDeviceError(f"{tool} gave no answer in {PROBE_SECONDS} s")
    if finished.returncode:
        refusal = _KFD_REFUSED.search(finished.output)
        said = refusal[0] if refusal else " ".join(finished.output.split())[-300:]
        raise NoDeviceError(f"{tool} failed ({said or f'exit status {finished.returncode}'})")
    return finished.output


def _rocminfo_gpus(listing: str) -> Iterator[_NamedGpu]:
    for agent in re.split(r"^\s*Agent \d+\s*$", listing, flags=re.MULTILINE):
        # Reversed, so that the agent's own "Name" wins over those of its instruction sets.
        fields = dict(reversed(re.findall(r"^[ \t]*(\w[\w ]*):(.*)$", agent, re.MULTILINE)))
        architecture = _ARCHITECTURE.search(fields.get("Name", ""))
        if architecture and fields.get("Device Type", "GPU").strip() == "GPU":
            yield _known(fields.get("Marketing Name")), architecture[0]


def _amd_smi_gpus(listing: str) -> Iterator[_NamedGpu]:
    """Older releases print a list, newer ones wrap it in `gpu_data`; warnings may come first."""
    document: Any = None
    for start in re.finditer(r"^[\[{]", listing, re.MULTILINE):
        with suppress(ValueError):
            document, _ = json.JSONDecoder().raw_decode(listing, start.start())
            break
    if isinstance(document, dict):
        document = document.get("gpu_data", [document])
    for gpu in document if isinstance(document, list) else ():
        market, board = _field(gpu, "asic", "market_name"), _field(gpu, "board", "product_name")
        # `market_name` can be a bare device id, or the same words for every card.
        generic = market is None or market.startswith("0x") or market.endswith("Radeon Graphics")
        name = (board or market) if generic else market
        architecture = _ARCHITECTURE.match(_field(gpu, "asic", "target_graphics_version") or "")
        if name or architecture:
            yield name, architecture[0] if architecture else None


def _field(gpu: Any, section: str, key: str) -> str | None:
    with suppress(KeyError, TypeError):
        return _known(gpu[section][key])
    return None


def _known(value: object) -> str | None:
    return value.strip() if isinstance(value, str) and value.strip() not in ("", "N/A") else None


def _rocm_version() -> str | None:
    with suppress(OSError):
        release = (rocm_root() / ".info" / "version").read_text(errors="replace")
        return release.partition("-")[0].strip() or None
    return None
