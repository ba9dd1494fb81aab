"""Finds the extensions of each setup.py, and builds one in the copy when it is imported."""

from __future__ import annotations

import fcntl
import importlib.util
import json
import os
import re
import sys
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path
from typing import Any, NoReturn

from .device import TORCH
from .run import SETTINGS, build, log

_LOADS_BY_PATH = re.compile(rb"load_library|FileFinder|CDLL")
_extensions: dict[str, dict[str, Any]] = {}
_declared: list[dict[str, Any]] | None = None  # by the setup.py that this process is reading


def add_to_path(folder: Path) -> None:
    if folder.is_dir() and os.fspath(folder) not in sys.path:
        sys.path.insert(0, os.fspath(folder))


def install_finders() -> None:
    sys.meta_path.insert(0, _ExtensionFinder())
    sys.meta_path.append(_LastResort())


class _ExtensionFinder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in _extensions:
            return None
        try:
            return importlib.util.spec_from_file_location(name, _built(_extensions[name]))
        except RuntimeError as error:
            raise ImportError(f"{name}: {error}", name=name) from None


class _LastResort:
    """For an extension that is imported before torch is."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        word = re.escape(name.rpartition(".")[2]).encode()
        scripts = (Path(script).read_bytes() for script in SETTINGS["setup_scripts"])
        if "torch" in sys.modules or name == "torch":
            return None
        if not any(re.search(rb"[\"'.]%s[\"']" % word, script) for script in scripts):
            return None
        if not importlib.util.find_spec("torch"):
            return None
        importlib.import_module("torch")
        return _ExtensionFinder().find_spec(name)


def _built(extension: dict[str, Any]) -> str:
    """It is built once in a run, and its errors are kept too."""
    output = Path(extension["output"])
    output.parent.mkdir(parents=True, exist_ok=True)
    with Path(SETTINGS["state"], f"{extension['module']}.built").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if errors := record.read():
            raise RuntimeError(errors)
        if not output.exists():
            try:
                build({"torch": TORCH, "extension": extension})
            except RuntimeError as error:
                record.write(str(error))
                raise
    return os.fspath(output)


def read_setup_scripts() -> None:
    """Once torch is there. A script that is itself being run speaks through `_setup`."""
    if Path(sys.argv[0]).name == "setup.py" or os.environ.get("WAVEPORT_READING_SETUP"):
        return
    with Path(SETTINGS["state"], "setup.json").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if not (text := record.read()):
            scripts = map(Path, SETTINGS["setup_scripts"])
            record.write(text := json.dumps([each for one in scripts for each in _read(one)]))
    for project in json.loads(text):
        for folder in project["path"]:
            add_to_path(Path(folder))
        for extension in project["extensions"]:
            _extensions.setdefault(extension["module"], extension)
            if _is_loaded_by_path(extension):
                _build_ahead(extension)


def _build_ahead(extension: dict[str, Any]) -> None:
    """The log has why it failed. Torch could not be imported again if its own import raised."""
    pytest = sys.modules.get("pytest")
    with suppress(RuntimeError, SystemExit, *([pytest.skip.Exception] if pytest else [])):
        _built(extension)


def _is_loaded_by_path(extension: dict[str, Any]) -> bool:
    package = Path(extension["output"]).parent
    modules = package.rglob("*.py") if "." in extension["module"] else ()
    return any(_LOADS_BY_PATH.search(module.read_bytes()) for module in modules)


def _read(script: Path) -> list[dict[str, Any]]:
    """In a child, as a setup.py changes its folder, its environment and torch."""
    answer = Path(SETTINGS["state"], "declared.json")
    answer.write_text("[]")
    if not (child := os.fork()):
        _run_as_main(script, answer)
    os.waitpid(child, 0)
    return list(json.loads(answer.read_text()))


def _run_as_main(script: Path, answer: Path) -> NoReturn:
    import runpy
    import traceback

    global _declared
    _declared = []
    try:
        with Path(os.devnull).open("w") as sys.stdout:
            os.chdir(script.parent)
            os.environ["WAVEPORT_READING_SETUP"] = "1"
            sys.argv = [os.fspath(script), "build_ext", "--inplace"]
            sys.path.insert(0, os.fspath(script.parent))
            runpy.run_path(os.fspath(script), run_name="__main__")
    except BaseException:
        name = os.path.relpath(script, SETTINGS["copy"])
        if not _declared:
            log("note", text=f"{name} stopped: {traceback.format_exc().splitlines()[-1]}")
    finally:
        answer.write_text(json.dumps(_declared))
        os._exit(0)


def take_over_setup(setuptools: Any) -> None:
    setuptools.setup = _setup
    if core := sys.modules.get("distutils.core"):
        core.setup = _setup  # type: ignore[attr-defined]


def _setup(**options: Any) -> None:
    """Installs nothing. Run by hand, it builds the extensions, so that their errors show."""
    folders = options.get("package_dir") or {}
    modules = options.get("ext_modules") or ()
    extensions = [_described(each, folders, options.get("ext_package")) for each in modules]
    extensions = [each for each in extensions if each["sources"]]
    if _declared is not None:
        _declared.append({"path": _path(folders, options), "extensions": extensions})
    elif extensions:
        importlib.import_module("torch")
        for extension in extensions:
            _built(extension)


def _path(folders: dict[str, str], options: dict[str, Any]) -> list[str]:
    """What an editable install would add to `sys.path`, with metadata for `importlib.metadata`."""
    links = Path(SETTINGS["state"], "installed")
    links.mkdir(exist_ok=True)
    for package, folder in folders.items():
        if package and "." not in package and not (links / package).is_symlink():
            (links / package).symlink_to(Path(folder).absolute())
    if name := options.get("name"):
        version = options.get("version") or "0"
        metadata = links / f"{re.sub('[-.]', '_', name)}-0.dist-info"
        metadata.mkdir(exist_ok=True)
        (metadata / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
    return [os.fspath(Path(folders.get("", ".")).absolute()), os.fspath(links)]


def _described(extension: Any, folders: dict[str, str], package: str | None) -> dict[str, Any]:
    module = f"{package}.{extension.name}" if package else extension.name
    *packages, name = module.split(".")
    folder = Path(folders.get("", "."))
    for depth, part in enumerate(packages, 1):
        folder = Path(folders.get(".".join(packages[:depth]), folder / part))
    common = [
        *(f"-I{each}" for each in extension.include_dirs),
        *(f"-D{key}={1 if value is None else value}" for key, value in extension.define_macros),
        *(f"-U{each}" for each in extension.undef_macros),
    ]
    extra = extension.extra_compile_args
    host, device = (extra.get("cxx"), extra.get("nvcc")) if isinstance(extra, dict) else [extra] * 2
    suffix = ".abi3.so" if extension.py_limited_api else EXTENSION_SUFFIXES[0]
    return {
        "module": module,
        "name": name,
        "folder": os.fspath(Path.cwd()),
        "sources": list(map(os.fspath, extension.sources)),
        "host_flags": [*common, *map(str, host or ())],
        "device_flags": [*common, *map(str, device or ())],
        "link_flags": [
            *map(str, extension.extra_objects),
            *(f"-L{each}" for each in extension.library_dirs),
            *(f"-l{each}" for each in extension.libraries),
            *map(str, extension.extra_link_args),
        ],
        "output": os.fspath((folder / f"{name}{suffix}").absolute()),
    }
