"""Starts every Python of a command that `waveport emulate` runs.

This folder is on that interpreter's PYTHONPATH. It may be any Python from 3.9 on, in which waveport
is not installed, so nothing here imports waveport.
"""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

importlib.import_module("waveport_emulate.startup").start()

_others = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
