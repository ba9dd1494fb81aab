"""Whether the App and each installation grant what waveport needs, and no more."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from waveport.github.registration import Installation, Registration
from waveport.server.doctor.diagnosis import Diagnosis
from waveport.server.settings import SiteSettings
from waveport.server.setup.manifest import EVENTS, PERMISSIONS, permission_name

_LEVELS = {"read": 1, "write": 2, "admin": 3}
_WHERE = "in the App's settings on GitHub, under Permissions & events"
_COME_WITH_CHECKS = ("check_run", "check_suite")
_QUEUE_PERMISSION, _QUEUE_EVENT = "merge_queues", "merge_group"


def examine_permissions(app: Registration) -> Iterator[Diagnosis]:
    needed = {key: level for key, level in PERMISSIONS.items() if key != _QUEUE_PERMISSION}
    missing = _beyond(needed, app.permissions)
    heard = (*app.events, *_COME_WITH_CHECKS, _QUEUE_EVENT)
    unheard = [event for event in EVENTS if event not in heard]
    if missing:
        yield Diagnosis("permissions", "failed", f"The App lacks {missing}.", f"Add that {_WHERE}.")
    if unheard:
        found = f"The App does not hear {', '.join(map(permission_name, unheard))}."
        yield Diagnosis("permissions", "failed", found, f"Subscribe {_WHERE}.")
    if steps := _steps_for_a_merge_queue(app):
        found = "A merge queue would wait in vain for waveport's checks. All else works."
        yield Diagnosis("permissions", "warning", found, f"If you use one, {steps} {_WHERE}.")
    elif not missing and not unheard:
        yield Diagnosis("permissions", "ok", "The App has every permission and event it needs.")
    if needless := _beyond(app.permissions, PERMISSIONS):
        found = f"The App has {needless}, which waveport never uses."
        yield Diagnosis("permissions", "warning", found, f"Take that back {_WHERE}.")


def _steps_for_a_merge_queue(app: Registration) -> str:
    """In this order: GitHub offers the event only to an App with the permission."""
    steps = []
    if lacking := _beyond({_QUEUE_PERMISSION: PERMISSIONS[_QUEUE_PERMISSION]}, app.permissions):
        steps.append(f"add {lacking}")
    if _QUEUE_EVENT not in app.events:
        steps.append(f"subscribe to {permission_name(_QUEUE_EVENT)}")
    return ", then ".join(steps)


def examine_installations(
    app: Registration, installations: Sequence[Installation], site: SiteSettings
) -> Iterator[Diagnosis]:
    if not installations:
        remedy = "In the App's settings on GitHub, choose Install App."
        yield Diagnosis("permissions", "failed", "The App is installed nowhere.", remedy)
    offered = {key: level for key, level in app.permissions.items() if key in PERMISSIONS}
    for each in installations:
        page = f"An owner of {each.owner} can do so in its settings, under GitHub Apps."
        if not site.serves(each.owner):
            found = f"{each.owner} has installed the App, and is ignored."
            remedy = "To serve it, add it to WAVEPORT_ALLOWED_OWNERS."
            yield Diagnosis("permissions", "warning", found, remedy)
        elif each.suspended_at:
            found = f"The App is suspended in {each.owner}."
            yield Diagnosis("permissions", "failed", found, f"Unsuspend it. {page}")
        elif pending := _beyond(offered, each.permissions):
            found = f"{each.owner} has not yet granted {pending}."
            only_queues = pending == _beyond({_QUEUE_PERMISSION: "read"}, {})
            level: Literal["warning", "failed"] = "warning" if only_queues else "failed"
            yield Diagnosis("permissions", level, found, f"Accept the request. {page}")
    if len(installations) > 1 and not site.allowed_owners:
        found = f"{len(installations)} accounts use this App, and any other may."
        remedy = "Unless that is meant, name yours in WAVEPORT_ALLOWED_OWNERS."
        yield Diagnosis("permissions", "warning", found, remedy)


def _beyond(these: Mapping[str, str], those: Mapping[str, str]) -> str:
    return ", ".join(
        f"{permission_name(key)}: {level}"
        for key, level in these.items()
        if _LEVELS.get(level, 0) > _LEVELS.get(those.get(key, ""), 0)
    )
