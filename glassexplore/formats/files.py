"""Input files: listing in numeric order, decompression, and reading by line."""

import glob
import gzip
import math
import re
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from glassexplore.formats.scan import DamagedDataError
from glassexplore.particles.text import escape_control_characters
from glassexplore.support.errors import InputError
from glassexplore.support.storage import PathLike

_CHUNK_BYTES = 1 << 22
MAX_LINE_BYTES = 1 << 16
_MAGIC = {"gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}
_OPENERS: dict[str, Callable[..., Any]] = {"": open, "gzip": gzip.open, "zstd": zstd.open}
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def list_files(source: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return the files of a path, directory, pattern or list, with run.2 before run.10."""
    if isinstance(source, Iterable) and not isinstance(source, str):
        paths = [Path(path) for path in source]
    elif Path(source).is_dir():
        paths = [p for p in Path(source).iterdir() if p.is_file() and not p.name.startswith(".")]
    elif Path(source).exists():
        paths = [Path(source)]
    else:
        paths = [Path(path) for path in glob.glob(str(source))]  # noqa: PTH207 (may be absolute)
    if not paths:
        raise FileNotFoundError(f"There is no file at {source}.")
    return sorted(paths, key=lambda path: (parse_numbers_in_name(path.name), path.name))


def parse_numbers_in_name(name: str) -> list[float]:
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", name)]


class InputFile:
    """A file that may be compressed. A pickled copy reuses the decompressed file if it exists."""

    def __init__(self, path: Path) -> None:
        self._source, self.name = path.absolute(), escape_control_characters(path.name)
        self.damage: list[str] = []
        with path.open("rb") as stream:
            start = stream.read(4)
        self._compression = next((name for name in _MAGIC if start.startswith(_MAGIC[name])), "")
        self._content_path, self._size = self._source, 0

    @property
    def path(self) -> Path:
        """The path of the decompressed content. `unpack` must have been called."""
        if self._compression and not self._content_path.exists():
            self.unpack(self._size)
        return self._content_path

    def read_head(self) -> bytes:
        """Return the first 64 kB of the content, without a byte order mark."""
        head = b""
        with suppress(EOFError):  # `unpack` reports it
            for chunk in self._iter_chunks(MAX_LINE_BYTES):
                if len(head := head + chunk) >= MAX_LINE_BYTES:
                    break
        return head[:MAX_LINE_BYTES].removeprefix(BYTE_ORDER_MARK)

    def unpack(self, max_bytes: int) -> int:
        """Decompress to a seekable temporary file of at most `max_bytes`. Return its size."""
        if self._compression:
            with tempfile.NamedTemporaryFile(
                prefix="glassexplore-", delete=False
            ) as temporary_file:
                weakref.finalize(self, Path(temporary_file.name).unlink, missing_ok=True)
                try:
                    for chunk in self._iter_chunks(_CHUNK_BYTES):
                        temporary_file.write(chunk)
                        if temporary_file.tell() > max_bytes:
                            raise InputError(
                                f"{self.name} unpacks to over the {max_bytes / 1e9:.3g} GB allowed."
                            )
                except EOFError:
                    self.damage.append(f"{self.name}: the {self._compression} file is cut short.")
            self._content_path = Path(temporary_file.name)
        self._size = self._content_path.stat().st_size
        return self._size

    def _iter_chunks(self, size: int) -> Iterator[bytes]:
        """Yield the decompressed content in chunks of at most `size` bytes."""
        try:
            with _OPENERS[self._compression](self._source, "rb") as stream:
                while chunk := stream.read1(size):
                    yield chunk
        except (zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
            raise InputError(
                f"{self.name} is a damaged {self._compression} file: {error}."
            ) from error

    def read_span(self, span: RowSpan) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(span.offset)
            return stream.read(span.size)


class RowSpan(NamedTuple):
    """The byte range of a frame's rows in a file, their first line number and their count."""

    offset: int
    size: int
    line: int
    rows: int


class LineReader:
    """Reads header lines one by one, and skips rows without parsing them."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._stream, self._name = stream, name
        self.line_number = 0  # of the line last read
        if stream.read(3) != BYTE_ORDER_MARK:
            stream.seek(0)

    @property
    def location(self) -> str:
        return f"{self._name}, line {self.line_number}"

    def read_line(self, max_bytes: int = MAX_LINE_BYTES) -> str:
        """Return the next line. Raises DamagedDataError at the end of the file."""
        line = self._stream.readline(max_bytes)
        if not line:
            raise DamagedDataError(f"{self.location}: the file ends within the header of a frame.")
        self.line_number += 1
        return escape_control_characters(line.decode(errors="replace").strip().replace("\t", " "))

    def get_position(self) -> tuple[int, int]:
        """Return the byte offset and the line number."""
        return self._stream.tell(), self.line_number

    def seek_match(self, position: tuple[int, int], pattern: re.Pattern[bytes]) -> bool:
        """Seek to the first match of `pattern` after `position`; return False if there is none."""
        self._stream.seek(position[0])
        self.line_number = position[1]
        while line := self._stream.readline(MAX_LINE_BYTES):
            if match := pattern.search(line):
                self._stream.seek(match.start() - len(line), 1)
                return True
            self.line_number += 1
        return False

    def read_nonblank_line(self) -> str | None:
        """Return the next line that is not blank, or None at the end of the file."""
        try:
            while not (line := self.read_line()):
                pass
        except DamagedDataError:
            return None
        return line

    def read_numbers(self, description: str, count: int = 1) -> list[float]:
        """Return the first `count` numbers of the next line. Errors name `description`."""
        line = self.read_line()
        try:
            values = [float(word) for word in line.split()[:count]]
        except ValueError:
            values = []
        if len(values) < count or not math.isfinite(sum(values)):
            raise DamagedDataError(f"{self.location}: expected {description}, found {line[:40]!r}.")
        return values

    def skip_rows(self, count: int) -> RowSpan:
        """Skip `count` rows and return their span. The file's last row needs no line end."""
        start, first_line, remaining, chunk = (
            self._stream.tell(),
            self.line_number + 1,
            count,
            b"\n",
        )
        while remaining:
            # Read too little rather than too much: locating line ends costs more than counting.
            previous, chunk = chunk, self._stream.read(min(_CHUNK_BYTES, 16 * remaining + 4096))
            if not chunk:
                if remaining == 1 and not previous.endswith(b"\n"):
                    break
                raise DamagedDataError(
                    f"{self._name}, line {first_line + count - remaining}: the file ends after "
                    f"{count - remaining:,} of the {count:,} particles of a frame."
                )
            is_line_end = np.frombuffer(chunk, np.uint8) == ord("\n")
            if (line_count := int(np.count_nonzero(is_line_end))) >= remaining:
                self._stream.seek(int(is_line_end.nonzero()[0][remaining - 1]) + 1 - len(chunk), 1)
                break
            remaining -= line_count
        self.line_number += count
        return RowSpan(start, self._stream.tell() - start, first_line, count)

    def peek_words(self) -> list[str]:
        """Return the words of the next line that is not blank, without consuming it."""
        while True:
            line = self._stream.readline(MAX_LINE_BYTES)
            if line.strip() or not line:
                self._stream.seek(-len(line), 1)
                return line.decode(errors="replace").partition("#")[0].split()
            self.line_number += 1
