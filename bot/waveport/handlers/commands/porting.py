"""`/port` and `/port fix`. A fork's code never reaches a branch here, where it would be trusted."""

from collections.abc import Mapping
from functools import partial

from waveport.github.branches import (
    PLAIN_FILE,
    NewFile,
    branch_tip,
    create_branch,
    fetch_commit,
    move_branch,
    write_commit,
    write_tree,
)
from waveport.github.conversation import our_comment
from waveport.github.errors import RefusedError
from waveport.github.pulls import changed_files, fetch_pull, open_or_update_pull
from waveport.github.tree import Commits, CommitTree
from waveport.handlers.analysis import review_pull
from waveport.handlers.assessment import assess
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.commands.check_sources import with_ported_sources
from waveport.handlers.commands.running import reachable_runner
from waveport.handlers.publish.memory import recall
from waveport.handlers.settings import PullSettings, pull_settings
from waveport.port.fixing import fix_files
from waveport.port.porting import port_files
from waveport.port.result import Port, Style
from waveport.project.project import Project
from waveport.report.checks import REVIEW_CHECK
from waveport.report.port import replies as words
from waveport.report.port.evidence import PORT_BRANCH
from waveport.report.replies import moved, unusable_config
from waveport.report.review.summary import is_summary
from waveport.trees.change import ChangedFile

MAX_PORTED_FILES = 100


async def single_source(call: Invocation) -> Reply:
    return await port(call, in_one_source=True)


async def port(call: Invocation, *, in_one_source: bool = False) -> Reply:
    api, pull = call.api, call.pull
    files = await changed_files(api, pull)
    settings = await _settings(call, files)
    tree = Commits(api, call.services.blobs).tree(pull.head.sha)
    in_one_source |= settings.port.style == "single-source"
    style = Style.of(single_source=in_one_source, translate=settings.port.translate)
    ported = await call.services.analyse(partial(_port, tree, files, settings, style))
    await _demand_unmoved(call)
    if not ported.written:
        return Reply(words.nothing_to_port(ported))
    config = await call.services.analyse(partial(with_ported_sources, tree, ported))

    def as_patch(why: str) -> Reply:
        return Reply(words.as_patch(why, ported, config))

    if pull.from_fork:
        return as_patch(words.from_fork())
    written = ported.written | ({config.path: config.content} if config else {})
    branch, in_workflow = f"{PORT_BRANCH}{pull.number}", call.services.workflow is not None
    try:
        before, sha = await _write_branch(call, branch, _with_modes(tree, ported, written))
    except RefusedError as error:
        return as_patch(words.branch_refused(str(error), in_workflow))
    if sha is None:
        return as_patch(words.branch_has_other_work(branch))
    targets = [target.name for target in settings.policy.targets]
    body = words.follow_up_body(
        pull.number, pull.head.sha, ported, targets, moves_checks=bool(config)
    )
    title = words.follow_up_title(pull.number, translates=style is not Style.FIXES)
    try:
        number = await open_or_update_pull(api, branch, pull.head.ref, title, body)
    except RefusedError as error:
        return as_patch(words.pull_refused(str(error), branch, in_workflow))
    await call.look_at(number, sha, "pushed", before if before != sha else None)
    why_not_run = await _why_not_run(call)
    return Reply(words.ported(number, ported, why_not_run=why_not_run, in_workflow=in_workflow))


async def fix(call: Invocation) -> Reply:
    api, pull = call.api, call.pull
    head, trailer = pull.head.sha, f"Waveport-Command: {call.comment.key}"
    in_workflow = call.services.workflow is not None
    if not pull.from_fork:
        tip = await branch_tip(api, pull.head.ref)
        if tip and trailer in (await fetch_commit(api, tip)).message.split("\n"):
            await call.look_at(pull.number, tip, "pushed", None)  # an earlier try got this far
            return Reply(words.fixed(tip, None, in_workflow=in_workflow))
        if tip != head or not await _is_as_reviewed(call):
            raise DeclinedError(moved())

    files, commits = await changed_files(api, pull), Commits(api, call.services.blobs)
    settings, tree = await _settings(call, files), commits.tree(head)
    whole = await review_pull(api, pull, files, settings.policy, call.services, commits)
    review = (await assess(api, pull, files, whole, settings, call.services)).review
    findings = [new.finding for new in review.problems]
    fixes = await call.services.analyse(partial(fix_files, tree, settings.policy, findings))
    await _demand_unmoved(call)
    if not fixes.written:
        raise DeclinedError(words.nothing_to_fix(len(findings)))
    if pull.from_fork:
        return Reply(words.as_patch(words.from_fork(), fixes))
    try:
        new_tree = await write_tree(api, head, _with_modes(tree, fixes, fixes.written))
        sha = await write_commit(api, new_tree, head, f"{words.FIX_SUBJECT}\n\n{trailer}")
        # GitHub's own test would pass a branch that was moved back.
        if await branch_tip(api, pull.head.ref) != head:
            raise DeclinedError(moved())
        await move_branch(api, pull.head.ref, sha, force=False)
    except RefusedError as error:
        if await branch_tip(api, pull.head.ref) != head:
            raise DeclinedError(moved()) from None
        return Reply(words.as_patch(words.branch_refused(str(error), in_workflow), fixes))
    await call.look_at(pull.number, sha, "pushed", head)
    return Reply(words.fixed(sha, fixes, in_workflow=in_workflow))


async def _settings(call: Invocation, files: tuple[ChangedFile, ...]) -> PullSettings:
    """Nothing is written on a guess at what a broken file would exclude."""
    settings = await pull_settings(call.api, call.pull, files)
    if settings.policy_error:
        raise DeclinedError(unusable_config(settings.policy_error, "the base branch"))
    return settings


async def _why_not_run(call: Invocation) -> str:
    try:
        await reachable_runner(call)
    except DeclinedError as reason:
        return str(reason)
    return ""


def _port(
    tree: CommitTree, files: tuple[ChangedFile, ...], settings: PullSettings, style: Style
) -> Port:
    changed = [file.head_path for file in files if file.head_path]
    paths = Project(tree, settings.policy).kernel_files(changed)
    if not paths:
        raise DeclinedError(words.no_gpu_file())
    if len(paths) > MAX_PORTED_FILES:
        raise DeclinedError(words.too_many_files(len(paths), MAX_PORTED_FILES))
    return port_files(tree, settings.policy, paths, style=style, among=changed, named=())


def _with_modes(tree: CommitTree, ported: Port, written: Mapping[str, bytes]) -> dict[str, NewFile]:
    sources = {path: path for path in written} | {file.path: file.source for file in ported.files}
    modes = {path: tree.mode(source) for path, source in sources.items() if source in tree.paths()}
    return {path: NewFile(text, modes.get(path) or PLAIN_FILE) for path, text in written.items()}


async def _write_branch(
    call: Invocation, branch: str, files: Mapping[str, NewFile]
) -> tuple[str | None, str | None]:
    """Its tip before and after. After is None where it holds work that is not ours to replace.

    Our commit names its own tree, which no longer fits once someone amends or rebases it.
    """
    api, head = call.api, call.pull.head.sha
    before = await branch_tip(api, branch)
    old = await fetch_commit(api, before) if before else None
    if old and _seal(old.tree.sha) not in old.message.split("\n"):
        return before, None
    tree = await write_tree(api, head, files)
    if old and old.tree.sha == tree and [parent.sha for parent in old.parents] == [head]:
        return before, before
    sha = await write_commit(api, tree, head, f"{words.PORT_SUBJECT}\n\n{_seal(tree)}")
    if old and await branch_tip(api, branch) != before:  # a forced move would lose that push
        return before, None
    await (move_branch(api, branch, sha, force=True) if old else create_branch(api, branch, sha))
    return before, sha


def _seal(tree: str) -> str:
    return f"Waveport-Tree: {tree}"


async def _demand_unmoved(call: Invocation) -> None:
    """GitHub's list of changed files names no commit."""
    now = await fetch_pull(call.api, call.pull.number)
    if now is None or not now.is_open or now.head.sha != call.pull.head.sha:
        raise DeclinedError(moved())


async def _is_as_reviewed(call: Invocation) -> bool:
    """Whether the suggestions that the person saw were made for the present head."""
    head = call.pull.head.sha
    if call.event.sha not in ("", head):
        return False
    if reviews := (await call.checks()).history(REVIEW_CHECK):
        return any(review.finished for review in reviews)
    summary = await our_comment(call.api, call.pull.number, is_summary)
    return summary is None or head.startswith(recall(summary.body)[1].reviewed)
