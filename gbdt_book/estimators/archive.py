"""The container of a model file: a zip of one JSON header and some plain arrays."""

import io
import json
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

HEADER = "model.json"

type Arrays = dict[str, NDArray[Any]]


def require(condition: Any, fault: str) -> None:
    """Refuse a file, saying what is wrong with it."""
    if not condition:
        raise ValueError(fault)


def write_archive(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps(header, allow_nan=False, indent=1)
    with _replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), text)  # undated, so that saves are repeatable
        for name, array in arrays.items():
            little_endian = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
            with archive.open(name + ".npy", "w", force_zip64=True) as member:
                npy.write_array(member, little_endian, version=(1, 0), allow_pickle=False)


def open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    """Open and check a model file's zip directory, reading no member."""
    require(zipfile.is_zipfile(file), "it is cut short, or is not a model file")
    file_size = file.seek(0, io.SEEK_END)
    archive = zipfile.ZipFile(file)
    # Nothing is compressed, so no size that the file declares can exceed its own.
    declared = sum(member.file_size for member in archive.infolist())
    is_stored = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
    require(HEADER in archive.namelist(), f"it has no {HEADER}, so it is not a model file")
    require(is_stored, "it has been compressed since it was saved")
    require(declared <= file_size, "it declares more data than it holds")
    return archive


def read_header(archive: zipfile.ZipFile) -> Any:
    return json.loads(
        _read_member(archive, HEADER),
        parse_constant=lambda word: require(False, f"{word} is not JSON"),
    )


def read_arrays(archive: zipfile.ZipFile) -> Arrays:
    names = (name for name in archive.namelist() if name != HEADER)
    return {name.removesuffix(".npy"): _array(name, _read_member(archive, name)) for name in names}


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    # zipfile allocates the compressed size, which a damaged directory can overstate.
    member = archive.getinfo(name)
    require(member.compress_size == member.file_size, f"{name} is not of the size it declares")
    return archive.read(member)


def _array(name: str, data: bytes) -> NDArray[Any]:
    # np.load would set aside as much memory as the member claims to need before reading it.
    stream = io.BytesIO(data)
    require(npy.read_magic(stream) == (1, 0), f"{name} is not in version 1.0 of NumPy's format")
    shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
    require(dtype.kind in "biufmMSU" and not fortran_order, f"{name} is not a plain array")
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    require(np.prod(shape, dtype=object) == len(flat), f"{name} is not of the size it declares")
    return flat.reshape(shape).astype(dtype.newbyteorder("="))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` only once all of it is on the disk."""
    target = path.resolve()  # write through a symbolic link, as `open` would
    if target.exists() and not target.is_file():
        raise FileExistsError(f"{path} is a folder or a device. Give the name of a file.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
