"""All that is particular to an operating system: Linux, macOS, or Linux within Windows (WSL 2).

Each function asks whether its call is there, and has a portable form for where it is not.
"""

import ctypes
import errno
import importlib.util
import os
import platform
import re
import shutil
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import ModuleType

if sys.platform == "win32":
    raise ImportError("On Windows, shotseek runs within WSL 2: see docs/install.md.")

import resource

fcntl: ModuleType | None
try:
    import fcntl
except ImportError:
    fcntl = None

# Child processes start here. It comes first on their path, so no module of the user's hides one.
CODE_FOLDER = Path(__file__).parents[1]

PROCESS = Path("/proc/self")
LOCK_SHARED, LOCK_ALONE, LOCK_AT_ONCE = 1, 2, 4  # flock's, the same on every Unix
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
BLOCK_BYTES = 1 << 20

# What a file system says of a call that it does not have.
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_NO_HARD_LINKS = (*_UNSUPPORTED, errno.EPERM)
# Windows forbids these in a name, so WSL shows it others in their place.
_TO_WINDOWS = {code: 0xF000 + code for code in (*range(1, 32), *b'"*:<>?\\|')}
_FROM_WINDOWS = {theirs: ours for ours, theirs in _TO_WINDOWS.items()}


# Cores and memory


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Stop glibc from unmapping each large tensor, only to fault it in again for the next layer."""
    if libc := _glibc():
        libc.mallopt(M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(M_ARENA_MAX, 1)  # a thread's own arena unmaps whatever the thresholds are


def keep_some_freed_memory() -> None:
    """Enough for a query's arrays, which the next query would otherwise fault in again.

    glibc keeps twice the largest block that it has seen freed, if that was under 32 MiB.
    """
    if libc := _glibc():
        libc.malloc.restype = ctypes.c_void_p
        libc.free(ctypes.c_void_p(libc.malloc(ctypes.c_size_t(31 << 20))))


def return_freed_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


def _status_bytes(name: str) -> int | None:
    with suppress(OSError):
        if found := re.search(rf"{name}:\s*(\d+)", (PROCESS / "status").read_text()):
            return int(found[1]) * 1024
    return None


def peak_memory_bytes() -> int:
    """With mapped files. Linux's `getrusage` would count the parent's peak too."""
    unit = 1 if sys.platform == "darwin" else 1024
    return _status_bytes("VmHWM") or unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def own_memory_bytes() -> int:
    """Now, and without mapped files. Only Linux tells that; elsewhere the peak stands in."""
    return _status_bytes("RssAnon") or peak_memory_bytes()


def allow_two_openmp_runtimes() -> None:
    """Call it before FAISS is imported. On macOS, FAISS and torch each bring their own libomp.

    The second to start aborts the process, unless it is told not to. And the loader gives both
    some functions of the copy that it loaded first, so the other crashes once it has threads.
    So torch's is loaded first, and `indexes.threads` sees that FAISS's never has any.
    """
    if sys.platform != "darwin":
        return
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    torch = importlib.util.find_spec("torch")  # to import it would take seconds
    if torch and torch.origin:
        with suppress(OSError):  # conda's torch has no copy of its own
            ctypes.CDLL(str(Path(torch.origin).parent / "lib/libomp.dylib"), ctypes.RTLD_GLOBAL)


# Files


def lock(descriptor: int, *, shared: bool, wait: bool) -> None:
    """Until the file is closed. Without `wait`, raises BlockingIOError if it is taken."""
    operation = (LOCK_SHARED if shared else LOCK_ALONE) | (0 if wait else LOCK_AT_ONCE)
    if fcntl:
        return fcntl.flock(descriptor, operation)
    while ctypes.CDLL(None, use_errno=True).flock(descriptor, operation):
        if (code := ctypes.get_errno()) != errno.EINTR:
            raise OSError(code, os.strerror(code))


def claim_blocks(path: Path) -> None:
    """Give a sparse file all its room on the disk, or raise the error of a full one."""
    with path.open("r+b") as file:
        if hasattr(os, "posix_fallocate"):
            try:
                return os.posix_fallocate(file.fileno(), 0, path.stat().st_size)
            except OSError as error:
                if error.errno not in _UNSUPPORTED:
                    raise
        while block := file.read(BLOCK_BYTES):
            file.seek(-len(block), os.SEEK_CUR)
            file.write(block)


def sync(path: Path, *, drive_too: bool = False) -> None:
    """On macOS this leaves it in the drive's own cache, which the slow `drive_too` empties."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if drive_too and fcntl and hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):  # not every drive can
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if not (error.errno in _UNSUPPORTED and path.is_dir()):  # as on a Windows share
            raise
    finally:
        os.close(descriptor)


def _hard_link(old: Path, new: Path) -> bool:
    """False on a drive that has none, such as one in exFAT."""
    try:
        os.link(old, new)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        return False
    return True


def link_or_copy(old: Path, new: Path) -> None:
    if not _hard_link(old, new):
        shutil.copyfile(old, new)


def put_if_absent(draft: Path, path: Path) -> None:
    """Of two processes exactly one wins, and the other gets FileExistsError. `draft` may stay."""
    if _hard_link(draft, path):
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        lock(folder, shared=False, wait=True)
        if path.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        draft.rename(path)
    finally:
        os.close(folder)


def is_finder_file(path: Path) -> bool:
    """macOS writes these beside other files, and changes them when it likes."""
    return path.name == ".DS_Store" or path.name.startswith("._")


# Drives


def folder_mark(folder: Path) -> str:
    """It differs if another drive or folder has taken this one's place, and may after a remount."""
    status, volume = folder.stat(), ""
    for link in Path("/dev/disk/by-uuid").glob("*"):  # Linux's other figures are alike for all FAT
        with suppress(OSError):
            volume = link.name if link.stat().st_rdev == status.st_dev else volume
    born = getattr(status, "st_birthtime", "")
    return f"{status.st_ino} {os.statvfs(folder).f_fsid} {volume}{born}".strip()


def drive_in(mark: str) -> str:
    """A `folder_mark` less the folder's number. On macOS it still has the folder's birth."""
    return mark.partition(" ")[2]


def mounted_drives() -> list[Path]:
    """On Linux none of the network's, since one that is gone would keep us waiting."""
    try:
        mounts = [line.split(b" ") for line in (PROCESS / "mounts").read_bytes().splitlines()]
    except OSError:
        return sorted(Path("/Volumes").glob("*"))
    return [
        Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place)))
        for device, place, kind, *_ in mounts
        if (device.startswith(b"/dev/") and kind != b"squashfs") or kind in (b"9p", b"drvfs")
    ]


# Paths, as programs outside WSL know them


def is_address(place: str | os.PathLike[str]) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+://", os.fspath(place)))


class Address(PurePosixPath):
    """Such as `s3://bucket/a.mp4`, whose two slashes any other path would make one."""

    def __str__(self) -> str:
        return re.sub(r"^([\w+.-]+):/", r"\1://", super().__str__())


def _windows_folders() -> dict[PurePosixPath, PureWindowsPath]:
    """What Windows calls each folder that leads to a drive, and the root. Empty outside WSL."""
    distribution = os.environ.get("WSL_DISTRO_NAME")
    # An export asks for each of its shots, and a drive may be connected while a server runs.
    return _read_windows_folders(distribution, int(time.monotonic())) if distribution else {}


@lru_cache(1)
def _read_windows_folders(distribution: str, second: int) -> dict[PurePosixPath, PureWindowsPath]:
    folders = {f"/mnt/{letter}": f"{letter.upper()}:" for letter in "abcdefghijklmnopqrstuvwxyz"}
    with suppress(OSError):
        for line in os.fsdecode((PROCESS / "mounts").read_bytes()).split("\n"):
            if mount := re.match(r"([A-Za-z]:(?:\\134\S*)?|\\134\\134\S+) (\S+) ", line):
                theirs, ours = (
                    re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), each)
                    for each in mount.groups()
                )
                folders[ours] = theirs
    folders["/"] = rf"\\wsl.localhost\{distribution}"
    return {
        PurePosixPath(ours): PureWindowsPath(theirs.rstrip("\\") + "\\")
        for ours, theirs in folders.items()
    }


def desktop_path(path: str | os.PathLike[str]) -> PurePosixPath | PureWindowsPath:
    """An absolute path as the user's editor or spreadsheet knows it: under WSL, that of Windows."""
    if is_address(path):
        return Address(path)
    ours, folders = PurePosixPath(path), _windows_folders()
    for folder in ours.parents:
        if folder in folders:
            names = ours.relative_to(folder).parts
            return folders[folder].joinpath(*(name.translate(_TO_WINDOWS) for name in names))
    return ours


def from_desktop_path(path: str) -> str:
    """The inverse of `desktop_path`. Any other text is left as it is."""
    theirs = PureWindowsPath(path)
    if theirs.drive:
        # A drive's true mount is listed after its usual one.
        folders = {name: folder for folder, name in _windows_folders().items()}
        for folder in theirs.parents:
            if folder in folders:
                names = theirs.parts[len(folder.parts) :]
                return str(folders[folder].joinpath(*(n.translate(_FROM_WINDOWS) for n in names)))
    return path
