"""Back ends that stand side by side, such as cuda/ and hip/."""

import posixpath
import re

from waveport.lazy import lazy
from waveport.project.files import Files, may_be_gpu_file

# A word of a name, in any of the usual spellings: x_cuda, CUDA_x, TestCuda, CudaSpace.
_WORD = r"(?<![A-Za-z])(?:{0})(?![a-z])|(?<![A-Z])(?:{1})(?![a-z])"
_OF_CUDA = re.compile(_WORD.format("cuda|nvidia|nvcc", "Cuda|CUDA|Nvidia|NVIDIA|NVCC"))
_OF_HIP = re.compile(_WORD.format("hip|rocm|amd", "Hip|HIP|Rocm|ROCm|ROCM|Amd|AMD"))
_GENERATED = re.compile(rb"(?i)generated (by|with) hipify")


def is_named_for_cuda(path: str) -> bool:
    return bool(_OF_CUDA.search(_without_suffix(path)))


def is_named_for_hip(path: str) -> bool:
    return bool(_OF_HIP.search(path))


def _without_suffix(path: str) -> str:
    return re.sub(r"\.[^/]*$", "", path)


def _neutral(name: str) -> str:
    """The same for both twins."""
    return _OF_HIP.sub("*", _OF_CUDA.sub("*", name)).lower()


class Twins:
    def __init__(self, files: Files) -> None:
        self._files = files

    @lazy
    def _for_hip(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(may_be_gpu_file, self._files.tree.paths()):
            if _OF_HIP.search(name := _without_suffix(path)):
                found.setdefault(_neutral(name), []).append(path)
        return found

    def _own_twin(self, path: str) -> str | None:
        name = _without_suffix(path)
        twins = self._for_hip.get(_neutral(name), ())
        words = len(_OF_CUDA.findall(name))
        fewer = (t for t in twins if len(_OF_CUDA.findall(_without_suffix(t))) < words)
        # What a translator wrote is no back end of its own: its source is the one to review.
        return next(
            (t for t in fewer if not _GENERATED.search(self._files.content_or_empty(t)[:500])), None
        )

    @lazy
    def _twin_folders(self) -> dict[str, str]:
        """A file needs no twin of its own where most files of either folder have one."""
        members: dict[str, list[str]] = {}
        for path in filter(may_be_gpu_file, self._files.tree.paths()) if self._for_hip else ():
            if word := _OF_CUDA.search(posixpath.dirname(path)):
                members.setdefault(path[: path.index("/", word.end())], []).append(path)
        folders = {}
        for folder, paths in members.items():
            named = (self._for_hip.get(_neutral(_without_suffix(path))) for path in paths)
            twins = [each[0] for each in named if each and not each[0].startswith(f"{folder}/")]
            if len(twins) >= 2 and (twin := next(filter(None, map(self._own_twin, paths)), None)):
                other = "/".join(twin.split("/")[: folder.count("/") + 1])
                theirs = sum(p.startswith(f"{other}/") for e in self._for_hip.values() for p in e)
                if 2 * len(twins) >= min(len(paths), theirs or len(paths)):
                    folders[folder] = other
        return folders

    def by_convention(self, path: str) -> str | None:
        """Where several folders of some name have a twin, one that has none is CUDA's too."""
        around = path.split("/")[:-1]
        twins = [t for f, t in self._twin_folders.items() if posixpath.basename(f) in around]
        return f"{twins[0]}/" if len(twins) >= 2 else None

    def of(self, path: str) -> str | None:
        """The file or the folder that does for AMD what `path` does for CUDA."""
        if not is_named_for_cuda(path):
            return None
        around = (
            twin for folder, twin in self._twin_folders.items() if path.startswith(f"{folder}/")
        )
        return self._own_twin(path) or next((f"{twin}/" for twin in around), None)
