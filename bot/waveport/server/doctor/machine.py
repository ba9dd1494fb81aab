"""What the server needs besides GitHub: its database, the model, and the compilers."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psycopg
from pydantic import BaseModel

from waveport.build.toolchain import HipCompiler, ToolchainError, find_hip_compiler
from waveport.llm import Model, NoAnswerError
from waveport.process import scrubbed_environment
from waveport.server.doctor.diagnosis import Diagnosis

CONNECT_SECONDS = 5
COMPILE_SECONDS = 120

_KERNEL = "#include <hip/hip_runtime.h>\n__global__ void lane(int* x) { *x = __lane_id(); }\n"


class _Echo(BaseModel):
    word: str


def examine_database(url: str) -> Diagnosis:
    if url.startswith("sqlite:///"):
        return _sqlite(Path(url.removeprefix("sqlite:///")).absolute())
    return _postgres(url)


def examine_model(model: Model | None) -> Diagnosis:
    if model is None:
        remedy = "To have summaries explained, set WAVEPORT_LLM_MODEL and OPENAI_API_KEY."
        return Diagnosis("LLM", "skipped", "None is set, so no code is sent to one.", remedy)
    try:
        model.ask("Repeat the user's word.", "ready", _Echo)
    except NoAnswerError as error:
        remedy = (
            "Check OPENAI_API_KEY, OPENAI_BASE_URL (it usually ends in /v1) and WAVEPORT_LLM_MODEL."
            " The model must support JSON-schema output."
        )
        return Diagnosis("LLM", "failed", f"{model.name}: {error}.", remedy)
    return Diagnosis("LLM", "ok", f"{model.name} answers in the shape that it is asked for.")


def examine_toolchain() -> Iterator[Diagnosis]:
    """Never a failure: the server and the scanner need no compiler."""
    try:
        yield _compiles(find_hip_compiler())
    except ToolchainError as error:
        remedy = "Only a machine that builds for AMD GPUs needs ROCm; the server does not."
        yield Diagnosis("toolchain", "skipped", f"{error}.", remedy)
    for program, purpose in (("g++", "the emulator"), ("git", "--base")):
        if found := shutil.which(program):
            yield Diagnosis("toolchain", "ok", f"{found} is there for {purpose}.")
        else:
            remedy = f"Install it to use {purpose} here; the server does not need it."
            yield Diagnosis("toolchain", "skipped", f"{program} is not on PATH.", remedy)


def _sqlite(file: Path) -> Diagnosis:
    remedy = "Point WAVEPORT_DATABASE_URL at a SQLite file in a folder that this user can write."
    if not all(os.access(path, os.W_OK) for path in (file.parent, *[file] * file.exists())):
        return Diagnosis("database", "failed", f"{file} cannot be written.", remedy)
    if not file.exists():
        return Diagnosis("database", "ok", f"{file} will be made at start-up.")
    try:
        with closing(sqlite3.connect(file)) as database:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        return Diagnosis("database", "failed", f"{file}: {error}.", remedy)
    if verdict != "ok":
        remedy = "Stop the server and move the file away. Only unfinished jobs are lost."
        return Diagnosis("database", "failed", f"{file} is damaged.", remedy)
    return Diagnosis("database", "ok", f"{file} is sound.")


def _postgres(url: str) -> Diagnosis:
    remedy = "Start PostgreSQL, create the database, and check each part of WAVEPORT_DATABASE_URL."
    address = re.sub(r"^[\w+]+", "postgresql", url)
    query = "SELECT current_database(), has_database_privilege(current_database(), 'CREATE')"
    try:
        with psycopg.connect(address, connect_timeout=CONNECT_SECONDS) as database:
            ((name, may_create),) = database.execute(query).fetchall()
    except psycopg.OperationalError as error:
        # Its start names the host, which is part of the password if that holds a bare @.
        reason = str(error).partition("\n")[0].rpartition(": ")[2].strip().rstrip(".")
        return Diagnosis("database", "failed", f"PostgreSQL: {reason}.", remedy)
    except psycopg.Error:  # its text quotes the address
        return Diagnosis("database", "failed", "The PostgreSQL address is malformed.", remedy)
    if not may_create:
        remedy = f"GRANT CREATE ON DATABASE {name} to the user in WAVEPORT_DATABASE_URL."
        return Diagnosis("database", "failed", f"This user cannot add tables to {name}.", remedy)
    return Diagnosis("database", "ok", f"PostgreSQL answers, and {name} can be written.")


def _compiles(compiler: HipCompiler) -> Diagnosis:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "lane.hip")
        source.write_text(_KERNEL)
        command = [*compiler.command(source, "gfx942", Path(folder)), "--cuda-device-only", "-c"]
        try:
            built = subprocess.run(
                command,
                cwd=folder,
                env=scrubbed_environment(),
                capture_output=True,
                timeout=COMPILE_SECONDS,
            )
            complaint = built.stderr.decode(errors="replace").partition("\n")[0]
            failure = (complaint or f"exit status {built.returncode}") if built.returncode else ""
        except (OSError, subprocess.TimeoutExpired) as error:
            failure = type(error).__name__
    if failure:
        remedy = "Set ROCM_PATH to ROCm 6 or newer, and HIPCXX to its clang++."
        found = f"{compiler.program} cannot build for gfx942: {failure}"
        return Diagnosis("toolchain", "warning", found, remedy)
    return Diagnosis("toolchain", "ok", f"{compiler.program} builds a kernel for gfx942.")
