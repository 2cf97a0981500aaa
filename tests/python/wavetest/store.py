"""Keeps what LLVM's tools give, since they take most of a run's time."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path


def cached(folder: Path | None, key: bytes, make: Callable[[], bytes]) -> bytes:
    """Several processes may share the folder. Without one, nothing is kept."""
    if not folder:
        return make()
    path = folder / "differential" / hashlib.sha256(key).hexdigest()[:24]
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(make())
        draft.replace(path)
    return path.read_bytes()
