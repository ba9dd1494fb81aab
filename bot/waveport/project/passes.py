"""The parsed files and symbols of each pass of a compilation. Headers are parsed once."""

from waveport.cpp import guards
from waveport.cpp.limits import Deadline
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.preprocessor import Arms, Inclusion, Preprocessor
from waveport.cpp.symbols import Symbols
from waveport.project.compilation import Compilation
from waveport.project.files import Files, is_source


class Passes:
    def __init__(self, files: Files) -> None:
        self._files = files

    def of(
        self, path: str, compilation: Compilation, deadline: Deadline, arms: Arms = frozenset()
    ) -> tuple[Symbols, Symbols | None]:
        """`path` in the device pass, and in the host pass where that differs."""
        device = compilation.preprocess(deadline, arms=arms)
        host = None
        if not device.tested.isdisjoint(guards.device_pass_macros(compilation.target)):
            host = compilation.preprocess(deadline, host=True, arms=arms)
        return (
            self._symbols(device, path, deadline),
            self._symbols(host, path, deadline) if host and path in host.inclusions else None,
        )

    def release(self, path: str) -> None:
        """Drops what only the scan of a source file needed. Headers stay, up to a limit."""
        if is_source(path):
            self._files.parsed.forget((path, self._files.content_or_empty(path)))
        self._files.parsed.trim()

    def _symbols(self, preprocessor: Preprocessor, path: str, deadline: Deadline) -> Symbols:
        if path not in preprocessor.inclusions:  # the includer leaves it out for this target
            preprocessor.read(self._files.directives(path), certain=False)
        views = {
            name: self._view(inclusion, deadline)
            for name, inclusion in preprocessor.inclusions.items()
        }
        return Symbols(preprocessor, views, views[path])

    def _view(self, inclusion: Inclusion, deadline: Deadline) -> PreprocessedFile:
        views = self._files.parsed.views.setdefault(inclusion.directives, {})
        dead = tuple(inclusion.dead)
        if dead not in views:
            views[dead] = PreprocessedFile(inclusion.directives, dead, deadline)
            self._files.parsed.bytes += len(views[dead].live)
        return views[dead]
