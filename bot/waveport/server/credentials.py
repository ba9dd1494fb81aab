"""The file in which the set-up page leaves the App's credentials."""

import os
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field


class StoredCredentials(BaseModel):
    """Its keys are those of the settings that it stands in for."""

    version: Literal[1] = 1
    github_api_url: str
    app_id: int
    private_key: str = Field(repr=False)
    webhook_secret: str = Field(repr=False)


def store_credentials(credentials: StoredCredentials, path: Path) -> None:
    """The file is its owner's alone from its first byte, appears whole, and replaces nothing."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as draft:
        draft.write(credentials.model_dump_json(indent=2))
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)


def rehearse_storing(path: Path) -> None:
    """Raises the OSError that storing would. GitHub hands out the key only once."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        blank = StoredCredentials(github_api_url="", app_id=0, private_key="", webhook_secret="")
        store_credentials(blank, Path(folder, path.name))
