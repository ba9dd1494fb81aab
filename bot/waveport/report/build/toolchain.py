"""What `waveport toolchain` says, as plain lines."""

from collections.abc import Iterable, Iterator

from waveport.build.inventory import Item
from waveport.report.markdown import printable
from waveport.rocm import installed_root, is_our_own, rocm_root

CONTAINER = "rocm/dev-ubuntu-24.04"
INSTEAD = (
    f"Instead, use AMD's container {CONTAINER}, or install ROCm and set ROCM_PATH. The scanner and"
    " the emulator need neither."
)


def after_install(is_new: bool) -> Iterator[str]:
    yield f"{'Installed' if is_new else 'Already installed'} in {installed_root()}."
    yield (
        "It compiles and links. Of hipBLAS and the other libraries it has only the headers, so"
        f" to link with those or to run on a GPU, use ROCm itself or AMD's container {CONTAINER}."
    )
    if not is_our_own(rocm_root()):
        yield f"{rocm_root()} wins over it. To use it, set ROCM_PATH={installed_root()}."


def inventory_lines(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        yield printable(f"{'found' if item.found else 'missing':9}{item.subject:11}{item.detail}")
        if item.command:
            yield printable(f"{'get it:':>19} {item.command}")
