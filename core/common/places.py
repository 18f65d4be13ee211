"""Where Handful keeps its own files. `HANDFUL_HOME` moves them all under one folder."""

import os
from collections.abc import Callable
from pathlib import Path

import appdirs


def _place(name: str, standard: Callable[..., str]) -> Path:
    home = os.environ.get("HANDFUL_HOME")
    return Path(home, name) if home else Path(standard("Handful", appauthor=False))


def settings_dir() -> Path:
    return _place("settings", appdirs.user_config_dir)


def cache_dir() -> Path:
    return _place("cache", appdirs.user_cache_dir)


def data_dir() -> Path:
    return _place("data", appdirs.user_data_dir)


def log_dir() -> Path:
    return _place("log", appdirs.user_log_dir)
