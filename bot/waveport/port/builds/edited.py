"""What editing a build gives."""

from dataclasses import dataclass, field

from waveport.findings import Effect, Severity
from waveport.port.result import Leftover
from waveport.vendors.naming import is_off_for_amd, name_parts
from waveport.verify.project_build import ProjectBuild


@dataclass
class EditedBuild:
    texts: dict[str, str] = field(default_factory=dict)  # by path, as Latin-1
    builds: list[ProjectBuild] = field(default_factory=list)
    notes: list[Leftover] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)

    def leave(self, path: str, line: int, title: str, hint: str) -> None:
        left = Leftover(path, line, "build-file", Severity.HIGH, title, hint, Effect.BUILD_ERROR)
        self.leftovers.append(left)

    def note(self, path: str, line: int, title: str, hint: str) -> None:
        self.notes.append(Leftover(path, line, "build-file", Severity.NOTE, title, hint))


def in_style_of(text: str, added: str) -> str:
    """With the line ends of `text`."""
    is_crlf = 2 * text.count("\r\n") > text.count("\n")
    return added.replace("\r\n", "\n").replace("\n", "\r\n") if is_crlf else added


def by_hand(target: str) -> str:
    """The lines to add to a build that cannot be edited."""
    return (
        f"For AMD, compile with `hipcc --offload-arch={target} -std=c++17` in place of nvcc and "
        "its flags, link with `-L/opt/rocm/lib -lamdhip64` in place of `-lcudart`, and give host "
        "code `-D__HIP_PLATFORM_AMD__ -I/opt/rocm/include`."
    )


def turns_cuda_on(option: str) -> bool:
    """As USE_CUDA does, and NO_MULTI_GPU or TEST_CUDA does not."""
    *first, last = name_parts(option) or [""]
    says_so = not first or first[-1] in ("USE", "WITH", "ENABLE", "HAVE", "BUILD")
    return last in ("CUDA", "GPU") and says_so and not is_off_for_amd(option)
