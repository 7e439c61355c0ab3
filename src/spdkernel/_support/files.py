"""Writes a file, or a Zarr store's directory, so that it appears whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def require_writable(path: Path, size: int = 0) -> None:
    """Refuses a path that cannot take `size` bytes, or that holds what must not be replaced."""
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"{path}: the folder {path.parent} does not exist")
    is_store = path.suffix.lower() == ".zarr" and any(
        (path / name).is_file() for name in (".zgroup", ".zarray", "zarr.json")
    )
    if path.exists() and not (path.is_file() or is_store):
        raise ValueError(f"{path} exists and is not an earlier result; give another name")
    if not all(os.access(each, os.W_OK) for each in (folder, path) if each.exists()):
        raise ValueError(f"{path}: there is no permission to write it")
    if size > (free := shutil.disk_usage(folder).free):
        raise ValueError(f"{path} needs {size / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write and close, which takes the place of `path` if the block succeeds."""
    require_writable(path)
    target = path.resolve()  # A symbolic link keeps pointing at the result.
    # Beside the target, because a rename is atomic only within one file system. Not `mkdtemp`,
    # whose private permissions the result would inherit on Windows.
    folder = target.with_name(f".spdkernel-{uuid.uuid4().hex[:8]}")
    new, earlier = folder / f"new{path.suffix}", folder / "earlier"
    folder.mkdir()
    try:
        yield new
        if target.exists() and (target.is_dir() or new.is_dir()):
            target.rename(earlier)  # Only a file can be replaced in one step.
        elif target.exists():
            shutil.copymode(target, new)
        new.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        shutil.rmtree(folder, ignore_errors=True)
