"""With this folder on PYTHONPATH, a process lacks Linux's own calls, and its drives hard links."""

import errno
import os
import platform
import sys


def refuse(event, arguments):
    if event == "os.link":
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))
    if event == "open" and str(arguments[0]).startswith("/proc/"):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), arguments[0])
    if event == "ctypes.dlsym" and arguments[1] in ("mallopt", "malloc_trim"):
        raise AttributeError(arguments[1])


for name in ("posix_fallocate", "posix_fadvise", "sched_getaffinity", "sched_setaffinity"):
    vars(os).pop(name, None)
sys.modules["fcntl"] = None
platform.libc_ver = lambda *_, **__: ("", "")
sys.addaudithook(refuse)
with open(os.environ["NOT_LINUX_LOG"], "a") as log:
    print(*sys.orig_argv[1:3], file=log)
