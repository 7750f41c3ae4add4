"""The one error that the command line turns into exit status 2."""

import errno
import os
import traceback

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNWRITABLE = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR)
_OUR_FOLDERS = "--out, TMPDIR and KERNELPROOF_CACHE"
_REMEDIES = {
    **dict.fromkeys(_FULL, f"free some space, or point {_OUR_FOLDERS} at a disk that has room"),
    **dict.fromkeys(_UNWRITABLE, f"check the permissions, and that {_OUR_FOLDERS} name writable folders"),
    **dict.fromkeys((errno.EMFILE, errno.EAGAIN, errno.ENOMEM), "use fewer --jobs, or raise the ulimit"),
    errno.EPIPE: "standard output was closed early, so send it to a file or let its reader read it all",
}


class SetupError(Exception):
    """Wrong usage or set-up. The message names the cause and, where there is one, the remedy."""


class BuildError(SetupError):
    """The target's CUDA source does not compile. To the gate, that is a regression."""


class OperatorError(SetupError):
    """An operator's own reference or strategy went wrong, so nothing can be said of the target."""


def as_setup_error(error: BaseException) -> SetupError:
    """For whatever ends a run early, since exit status 1 would say that the target has a fault."""
    if isinstance(error, SetupError):
        return error
    if isinstance(error, OSError):
        parts = (error.filename, error.strerror or error, _REMEDIES.get(error.errno or 0))
        return SetupError(": ".join(str(part) for part in parts if part))
    if isinstance(error, ModuleNotFoundError) and not (error.name or "").startswith("kernelproof"):
        return SetupError(f"{error}: install it, or reinstall kernelproof with its dependencies")
    trace = "".join(traceback.format_exception(error)).rstrip()
    return SetupError(f"an internal error, which says nothing of the target. Please report it:\n{trace}")


def require_disk_space(complaint: str) -> None:
    """A target that failed for a full disk has shown no fault of its own."""
    for code in _FULL:
        if os.strerror(code) in complaint:
            raise SetupError(f"the target could not write a file: {os.strerror(code)}: {_REMEDIES[code]}")
