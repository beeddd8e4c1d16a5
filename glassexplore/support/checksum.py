"""The checksum that ends a stored file.

HDF5 can crash or hang on a damaged file, so the check must not need it. The checksum is a line
after the end of the HDF5 data, where netCDF readers do not look.
"""

import hashlib
import re
import struct
from pathlib import Path

from glassexplore.support.errors import InputError

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_TRAILER_PREFIX = b"\nglassexplore sha256 "
_TRAILER_SIZE = len(_TRAILER_PREFIX) + 64


def make_checksum_trailer(content: bytes | memoryview) -> bytes:
    """Return the line to append to `content`, which holds its SHA-256 digest."""
    return _TRAILER_PREFIX + hashlib.sha256(content).hexdigest().encode()


def read_verified(path: Path, description: str) -> tuple[bytes, bool]:
    """Return the HDF5 data at `path`, and whether it had a checksum (format 1 has none).

    Raises InputError if the file is damaged. `description` names the type of file in messages.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(48)
        file.seek(max(0, size - _TRAILER_SIZE))
        trailer = file.read()
        has_checksum = trailer.startswith(_TRAILER_PREFIX)
        if not has_checksum and not _HDF5_SIGNATURE.startswith(head[: len(_HDF5_SIGNATURE)]):
            raise InputError(f"{path} is not a glassexplore {description} file, or it is damaged.")
        file.seek(0)
        content = file.read(max(0, size - _TRAILER_SIZE) if has_checksum else size)
    if has_checksum and trailer != make_checksum_trailer(content):
        raise make_damage_error(path, "its checksum does not match")
    if not has_checksum and size != _read_end_address(head):
        raise make_damage_error(path, "its end is missing or wrong")
    if not has_checksum and not _has_valid_heaps(content):
        raise make_damage_error(path, "its string heap is invalid")
    return content, has_checksum


def make_damage_error(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged: {cause}. Copy it again from its source, or regenerate it."
    )


def _read_end_address(head: bytes) -> int | None:
    """Return the end-of-file address of the HDF5 superblock `head`; None for an unknown version."""
    offset = {b"\0": 40, b"\2": 28, b"\3": 28}.get(head[8:9])
    return int.from_bytes(head[offset : offset + 8], "little") if offset else None


def _has_valid_heaps(content: bytes) -> bool:
    """Return whether each global heap's objects fill it. Otherwise HDF5 may loop forever."""
    for heap in re.finditer(b"GCOL\1...(.{8})", content, re.DOTALL):
        offset, end = heap.end(), heap.start() + int.from_bytes(heap[1], "little")
        while offset + 16 <= end <= len(content):
            index, size = struct.unpack_from("<H6xQ", content, offset)
            if not index and offset + size != end:  # the free space, which comes last
                return False
            offset += 16 + -(-size // 8) * 8 if index else size
        if not offset <= end <= len(content):
            return False
    return True
