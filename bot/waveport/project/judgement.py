"""Which files an AMD build compiles, from all that the project says and shows."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from waveport.cpp import conditions, guards
from waveport.cpp.directives import Branch, Conditional, Include, Node, walk
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.preprocessor import Inclusion
from waveport.lazy import lazy
from waveport.project import globs
from waveport.project.buildfiles.switches import Vendor, vendor_of_switch
from waveport.project.built import Answer, Built
from waveport.project.files import SOURCE_SUFFIXES, is_source, may_be_gpu_file
from waveport.project.twins import Twins, is_named_for_cuda, is_named_for_hip
from waveport.vendors.naming import names_amd

if TYPE_CHECKING:
    from waveport.project.project import Project

_NVIDIA_PATH = re.compile(
    r"(?<![a-z0-9])(?:sm_?(?:[7-9]\d|1[0-2]\d)a?|ampere|hopper|blackwell|cutlass|cudnn)(?![a-z0-9])",
    re.IGNORECASE,
)
_OTHER_BACK_END = re.compile(
    r"(?i)(?:^|[/_-])(sycl|dpcpp|musa|maca|ascend|cann|supa)(?:[_-][^/]*)?/"
)
_MOST_INCLUDERS_TRIED = 40
_NOTHING_SAYS = Built(Answer.UNKNOWN, "nothing says that it is for NVIDIA alone")


def named_for_nvidia(path: str) -> str | None:
    named_for = _NVIDIA_PATH.search(path)
    return f"its path names {named_for[0]}" if named_for else None


class Judgement:
    def __init__(self, project: "Project") -> None:
        self._project = project
        self._graph = project.includes
        self._twins = Twins(project.files)
        self._alone: dict[str, Built] = {}
        self._built: dict[str, Built] = {}
        self._reached: dict[str, dict[str, bool]] = {}
        self._shared: dict[str, bool] = {}

    def built(self, path: str) -> Built:
        if path not in self._built:
            self._built[path] = self._with_includers(path)
        return self._built[path]

    def _said(self, path: str) -> Built | None:
        """What the project states outright."""
        project = self._project
        if globs.matches(path, project.policy.include):
            where = f"{project.policy.folder}waveport.toml"
            lines = project.files.content_or_empty(where).splitlines()
            line = next(
                (n for n, text in enumerate(lines, 1) if text.lstrip().startswith(b"include")), None
            )
            return Built(Answer.YES, f"`include` in {where} names it", where, line)
        if (command := project.statements.commands.get(path)) and command.for_hip:
            where = project.statements.compile_commands_path or ""
            return Built(Answer.YES, f"{where} compiles it as HIP", where)
        return None

    def _by_itself(self, path: str) -> Built:
        """Leaving aside who includes it."""
        if path not in self._alone:
            self._alone[path] = self._said(path) or self._by_build_files(path)
        return self._alone[path]

    def _by_build_files(self, path: str) -> Built:
        build_files = self._project.build_files
        listed = build_files.built(path) if is_source(path) else None
        if listed and (
            listed.answer is Answer.NO or self._project.build_files.is_listed_for_amd(path)
        ):
            return listed
        if reason := named_for_nvidia(path):
            return Built(Answer.NO, reason)
        # An option may add the CUDA back end to AMD's build, but does not make it AMD's.
        is_optional = build_files.is_listed_for_amd(path, usually=False) if listed else False
        is_taken = listed and (listed.answer is Answer.YES or build_files.is_handled_for_amd(path))
        if listed and is_taken and not is_optional:
            return listed
        if (twin := self._twins.of(path)) and not self._is_shared(path):
            return Built(Answer.NO, f"{twin} stands beside it for AMD", twin)
        if not listed and (twin := self._twins.by_convention(path)) and not self._is_shared(path):
            reason = f"it is in a folder for CUDA, and AMD has folders of its own, such as {twin}"
            return Built(Answer.NO, reason)
        if is_source(path) and (other := _OTHER_BACK_END.search(path)):
            return Built(Answer.NO, f"its folder names {other[1]}, another vendor's back end")
        return listed or _NOTHING_SAYS

    def _with_includers(self, path: str) -> Built:
        alone = self._by_itself(path)
        if alone.answer is Answer.YES or (is_source(path) and alone.answer is Answer.UNKNOWN):
            return alone
        if alone.answer is Answer.NO:
            return self._included_all_the_same(path) or alone
        roots = self._roots(path)
        reaching = self.amd_includers(path)
        if root := next(reaching, None):
            others = (each for each in reaching if self._by_itself(each).answer is Answer.YES)
            is_decided = self._by_itself(root).answer is Answer.YES or not any(
                self._by_itself(each).answer is Answer.YES for each in roots
            )
            return self._through(root if is_decided else next(others, root), path)
        if roots:
            includer, line = self._include_of(path, self._graph.direct_includers(path))
            return Built(Answer.NO, "only code that AMD does not build includes it", includer, line)
        return self._like_the_sources_beside(path) or self._like_the_headers_beside(path) or alone

    def _included_all_the_same(self, path: str) -> Built | None:
        """A source for AMD may include one for CUDA."""
        folder = posixpath.dirname(path)
        if named_for_nvidia(path) and not any(
            s.amd for s in self._project.build_files.above(folder)
        ):
            return None
        roots = [
            root for root in self._roots(path) if self._by_itself(root).answer is not Answer.NO
        ]
        if named_for_nvidia(path) or not is_source(path):
            roots = [
                root
                for root in roots
                if self._project.build_files.is_listed_for_amd(root) or self._said(root)
            ]
        sure = (
            root for root in roots[:_MOST_INCLUDERS_TRIED] if self._reached_from(root).get(path)
        )
        return next(
            (self._through(root, path) for root in sure if not self._stays_with_cuda(path)), None
        )

    def _stays_with_cuda(self, path: str) -> bool:
        return bool(self._twins.of(path)) and not self._is_shared(path)

    def _through(self, root: str, path: str) -> Built:
        if root == path:
            return _NOTHING_SAYS
        reached = self._reached_from(root)
        includer, line = self._include_of(
            path, [p for p in self._graph.direct_includers(path) if p in reached]
        )
        is_sure = reached[path] and self._by_itself(root).answer is Answer.YES
        reason = f"{root} includes it, and AMD {'builds' if is_sure else 'may build'} that"
        return Built(Answer.YES if is_sure else Answer.UNKNOWN, reason, includer, line)

    def _like_the_sources_beside(self, header: str) -> Built | None:
        """For a header that only generated sources include."""
        beside = self._by_folder.get(posixpath.dirname(header), ())
        sources = (path for path in beside if path.lower().endswith(SOURCE_SUFFIXES))
        answers = [self._project.build_files.built(path) for path in sources]
        if answers and all(each and each.answer is Answer.NO for each in answers):
            first = answers[0] or _NOTHING_SAYS
            return Built(
                Answer.NO, "every source beside it is built for CUDA only", first.path, first.line
            )
        return None

    def _like_the_headers_beside(self, header: str) -> Built | None:
        """For a header that nothing includes, in a folder of headers."""
        beside = self._by_folder.get(posixpath.dirname(header), [])
        others = () if any(map(is_source, beside)) else beside[:_MOST_INCLUDERS_TRIED]
        said = [self.built(path).answer for path in others if self._roots(path)]
        if Answer.YES not in said and said.count(Answer.NO) > max(len(said) / 2, 2):
            reason = "nothing includes it, and most headers beside it are for CUDA only"
            return Built(Answer.NO, reason)
        return None

    def _may_be_built(self, root: str) -> bool:
        alone = self._by_itself(root).answer
        is_open_header = alone is Answer.UNKNOWN and not is_source(root)
        return alone is not Answer.NO and not (
            is_open_header and self._like_the_sources_beside(root)
        )

    @lazy
    def _by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in filter(may_be_gpu_file, self._graph.tree.paths()):
            folders.setdefault(posixpath.dirname(path), []).append(path)
        return folders

    # Includers

    def amd_includers(self, path: str) -> Iterator[str]:
        """The files through which an AMD build reaches `path`."""
        for number, root in enumerate(filter(self._may_be_built, self._roots(path))):
            if number == _MOST_INCLUDERS_TRIED:
                yield path  # we cannot tell, so it stands for itself
                return
            if path in self._reached_from(root):
                yield root

    def _roots(self, path: str) -> list[str]:
        """The sources that reach it, those for the GPU first; or else the outermost headers."""
        includers = self._graph.includers([path])
        sources = sorted(
            filter(is_source, includers), key=lambda p: not p.lower().endswith(SOURCE_SUFFIXES)
        )
        return sources or [p for p in includers if not self._graph.direct_includers(p)]

    def _reached_from(self, root: str) -> dict[str, bool]:
        """The files that an AMD build of `root` may read, each with whether it surely does."""
        if root not in self._reached:
            inclusions = self._project.compilation(root).walk.inclusions
            perhaps = [path for each in inclusions.values() for path in self._in_open_arms(each)]
            self._reached[root] = dict.fromkeys(self._graph.reached_by(perhaps), False)
            self._reached[root] |= {path: each.certain for path, each in inclusions.items()}
            self._project.release(root)
        return self._reached[root]

    def _in_open_arms(self, inclusion: Inclusion) -> Iterator[str]:
        """What the arms include that one walk had to leave out, though a build may take them."""
        for choice in inclusion.choices:
            for branch in () if choice.certain else choice.conditional.branches:
                is_open = branch is not choice.taken and not _is_for_cuda(branch)
                if is_open and conditions.evaluate(branch.tokens, guards.assumed) is not False:
                    yield from self._named_in(inclusion.directives.file.path, branch.nodes)

    def _named_in(self, includer: str, nodes: list[Node]) -> Iterator[str]:
        names = (node.name for node in walk(nodes) if isinstance(node, Include))
        return filter(None, (self._graph.resolve(includer, name) for name in names))

    def _include_of(self, path: str, includers: list[str]) -> tuple[str | None, int | None]:
        for includer in includers:
            for include in self._includes(includer, path, for_cuda_too=True):
                return includer, include.span.line
        return None, None

    def _includes(self, includer: str, path: str, *, for_cuda_too: bool) -> Iterator[Include]:
        def among(nodes: list[Node]) -> Iterator[Include]:
            for node in nodes:
                if isinstance(node, Include) and path.endswith(posixpath.basename(node.name)):
                    if self._graph.resolve(includer, node.name) == path:
                        yield node
                elif isinstance(node, Conditional):
                    for branch in node.branches if for_cuda_too else _not_for_cuda(node):
                        yield from among(branch.nodes)

        try:
            return among(self._graph.directives(includer).nodes)
        except UnanalysableError:
            return iter(())

    def _is_shared(self, path: str) -> bool:
        """Whether code outside the CUDA back end includes it, and not under a test for CUDA."""
        if path not in self._shared:
            self._shared[path] = False  # ends a cycle
            self._shared[path] = path in self._linked_for_hip or any(
                next(self._includes(includer, path, for_cuda_too=False), None)
                and self._is_for_all(includer)
                for includer in self._graph.direct_includers(path)
            )
        return self._shared[path]

    @lazy
    def _linked_for_hip(self) -> set[str]:
        return {path for link, path in self._graph.aliases.items() if is_named_for_hip(link)}

    def _is_for_all(self, includer: str) -> bool:
        listed = self._project.build_files.built(includer) if is_source(includer) else None
        if listed and listed.answer is Answer.NO:
            return False
        if listed and self._project.build_files.is_listed_for_amd(includer, usually=False):
            return True
        return not is_named_for_cuda(includer) or self._is_shared(includer)


def _is_for_cuda(branch: Branch) -> bool:
    words = [token.text for token in branch.tokens]
    asks = any(vendor_of_switch(word) in (Vendor.CUDA, Vendor.NVIDIA) for word in words)
    return asks and "!" not in words[:1] and "||" not in words and not any(map(names_amd, words))


def _not_for_cuda(conditional: Conditional) -> Iterator[Branch]:
    for branch in conditional.branches:
        holds = conditions.evaluate(branch.tokens, guards.assumed)
        if conditional.is_include_guard or (holds is not False and not _is_for_cuda(branch)):
            yield branch
        if holds:
            return
