"""From a file on disk to its bytes or text: decompression, encodings and line ends."""

import bz2
import codecs
import gzip
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ncem_bench.data import limits
from ncem_bench.data.definitions import require_file
from ncem_bench.data.formats.common.bulk import Text
from ncem_bench.data.options import ReadOptions
from ncem_bench.errors import InputError

CHUNK_BYTES = 2**20
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown method.
DECOMPRESSION_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LEAST_SHARE_OF_ZEROS = 0.05
_SPREADSHEET = "a spreadsheet, but not named .xlsx. Save it as .xlsx or CSV"
_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": _SPREADSHEET,
    b"Rar!\x1a": "a RAR archive. Unpack it first",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Decompress it first",
    b"PAR1\x15": "a Parquet file. Name it .parquet, or set `format: parquet`",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    **{bytes([0x80, version]): "a pickle, which is never loaded. Save it as CSV" for version in range(2, 6)},
}
_HTML = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype\s+html|html|head|body)\b", re.I | re.S
)


def is_html(start: bytes) -> bool:
    """Tell whether a file's first bytes are those of a web page."""
    return _HTML.match(start[:4096]) is not None


@contextmanager
def open_decompressed(path: Path) -> Iterator[Any]:
    """Open a plain, gzip, bzip2, xz or one-file zip file, going by its contents and not its name."""
    with path.open("rb") as raw:
        magic = raw.read(10)
        raw.seek(0)
        stream: Any
        if magic.startswith(b"\x1f\x8b"):
            with gzip.open(raw) as stream:
                yield stream
        elif magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
            with bz2.open(raw) as stream:
                yield stream
        elif magic.startswith(b"\xfd7zXZ"):
            with lzma.open(raw) as stream:
                yield stream
        elif magic.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(raw) as archive, archive.open(_only_member(path, archive)) as stream:
                yield stream
        else:
            yield raw


def _only_member(path: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError(f"{path} is {_SPREADSHEET}.")
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files ({', '.join(names[:5])}). Unpack it first.")
    limits.check_file_size(str(path), archive.getinfo(names[0]).file_size)
    return names[0]


def stream_bytes(path: Path) -> Generator[bytes, None, None]:
    """Yield a file's decompressed contents in chunks, or say why it holds no data."""
    require_file(path)
    try:
        with open_decompressed(path) as stream:
            chunk = stream.read(CHUNK_BYTES)
            _check_start(path, chunk)
            while chunk:
                yield chunk
                chunk = stream.read(CHUNK_BYTES)
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: permission denied.") from error
    except DECOMPRESSION_ERRORS as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from error


def check_size(path: Path) -> None:
    """Measure before keeping anything: a small file can unpack to more than memory holds."""
    require_file(path)
    limits.check_file_size(str(path), path.stat().st_size)
    for size in accumulate(map(len, stream_bytes(path))):
        limits.check_file_size(str(path), size)


def read_bytes(path: Path) -> bytes:
    check_size(path)
    return b"".join(stream_bytes(path))


def _check_start(path: Path, start: bytes) -> None:
    if not start:
        raise InputError(f"{path} is empty.")
    if is_html(start):
        raise InputError(f"{path} is an HTML page, not data. Download the file itself, by its raw address.")
    if start[257:262] == b"ustar" and b"\0" in start[:257]:
        raise InputError(f"{path} is a tar archive. Unpack it first.")
    for magic, what in _UNREAD_FORMATS.items():
        if start.startswith(magic):
            raise InputError(f"{path} is {what}.")


def tidy_text(text: str) -> str:
    # Files joined with `cat` have a byte-order mark in the middle, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    if "\r" in text:
        # Python's csv module writes two of them on Windows, unless it is told not to.
        text = re.sub(r"\r+\n", "\n", text) if "\r\r" in text else text.replace("\r\n", "\n")
        text = text.replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def encoding_of(path: Path, trained: str | None = None) -> str:
    """`trained` is the training file's encoding, which holds for a file that is not Unicode."""
    start = _start_beyond_ascii(path)
    has_a_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    # Any bytes can be decoded as UTF-16, but a real table in it has a zero for each digit and delimiter.
    if not has_a_mark and 0 < start.count(0) < len(start) * _LEAST_SHARE_OF_ZEROS:
        raise _not_text(path)
    candidates = _WIDE_ENCODINGS if b"\0" in start else ["utf_8", trained or "cp1252"]
    # The library judges by how much a text looks like prose, which a table does not, so looks reject nothing.
    readings = from_bytes(start, threshold=99, cp_isolation=candidates)
    if not readings:
        raise _not_text(path)
    is_utf_8 = any("utf_8" in reading.could_be_from_charset for reading in readings)
    return "utf_8" if is_utf_8 else readings[0].encoding


def _start_beyond_ascii(path: Path) -> bytes:
    """A file may be larger than the memory, and its ASCII says nothing of its encoding."""
    with closing(stream_bytes(path)) as chunks:
        start = b"".join(islice((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), 4))
    if len(start) < 4 * CHUNK_BYTES:
        return start
    # Not in the middle of a character. UTF-16 and UTF-32 need whole units.
    end = start.rfind(b"\n")
    return start[: end // 4 * 4] if b"\0" in start else start[:end]


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not a text file in a known encoding. If it is of another format, set `format`. "
        "If it is text, save it as UTF-8 or give its `encoding`."
    )


def stream_text(path: Path, encoding: str) -> Iterator[str]:
    """Yield blocks of whole lines, with "\\n" line ends, no byte-order mark and accents in composed form."""
    decoder = codecs.getincrementaldecoder(encoding)()
    rest = ""
    for count, chunk in enumerate(chain(stream_bytes(path), [b""])):
        try:
            text = rest + decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            before = b"".join(islice(stream_bytes(path), count)) + chunk[: getattr(error, "start", 0)]
            line = before.count(b"\n") + 1
            raise InputError(
                f"{path}, line {line}: the text is not valid {encoding}. Correct `encoding`, or save it as UTF-8."
            ) from None
        if "\0" in text:
            raise _not_text(path)
        end = _end_of_whole_lines(text) if chunk else len(text)
        rest = text[end:]
        if end:
            yield tidy_text(text[:end])


def _end_of_whole_lines(text: str) -> int:
    if "\n" in text:
        return text.rfind("\n") + 1
    # A final "\r" may be half of a "\r\n".
    return text.rstrip("\r").rfind("\r") + 1


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read and decode a text file that may be compressed."""
    check_size(path)
    return "".join(stream_text(path, encoding or encoding_of(path)))


def text_to_stream(path: Path, options: ReadOptions) -> Text:
    encoding = options.encoding or encoding_of(path, options.trained.get("encoding"))
    return partial(stream_text, path, encoding)


def text_to_hold(path: Path, options: ReadOptions) -> Text:
    """For a file that is held in memory whole."""
    check_size(path)
    return text_to_stream(path, options)
