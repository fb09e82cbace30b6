"""Take one file from an archive."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ncem_bench.data import limits
from ncem_bench.data.download.transfer import SourceError
from ncem_bench.data.readers.source import CHUNK_BYTES


def member_chunks(archive: Path, member: str) -> Iterator[bytes]:
    """Yield the bytes of one file in an archive. No name from the archive is ever used as a path."""
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError) as error:
        # The last three are how the binding fails when the C library is not installed.
        raise SourceError("libarchive is not installed, so the archive cannot be opened") from error
    wanted = PurePosixPath(member).parts
    try:
        with libarchive.file_reader(str(archive)) as entries:
            for entry in entries:
                parts = PurePosixPath(str(entry.pathname).replace("\\", "/")).parts
                if entry.isreg and parts[-len(wanted) :] == wanted:
                    limits.check_file_size(member, entry.size or 0)
                    yield from entry.get_blocks(CHUNK_BYTES)
                    return
    except libarchive.ArchiveError as error:
        raise SourceError(f"not a readable archive ({error.msg})") from error
    raise SourceError(f"the archive has no {member}")
