"""Telling a failure of the disk or the database from a bug."""

import errno
import sqlite3

from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, OperationalError

from evalcore.errors import EvalcoreError, IncompleteError, InputError

_BAD_PATH = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)


def storage_fault(error: BaseException) -> EvalcoreError | None:
    """Return what to tell the user if `error` came from storage, else None."""
    if isinstance(error, DBAPIError) and isinstance(error, OperationalError | InterfaceError):
        cause = str(error.orig).strip().partition("\n")[0]
        return IncompleteError(f"The database failed: {cause}. What was saved before is kept.")
    if type(error) is DatabaseError and isinstance(error.orig, sqlite3.DatabaseError):
        return InputError(f"The store's database is damaged ({error.orig}). Restore a backup.")
    # By name, because these are optional and slow to import.
    if type(error).__module__.startswith(("botocore", "aiobotocore")):
        if "Credentials" in type(error).__name__:
            return InputError(f"S3: {error}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        return IncompleteError(f"S3 failed: {error}. What was saved before is kept.")
    if isinstance(error, _BAD_PATH):
        return InputError(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cause = "The disk is full" if full else f"Storage failed: {error}"
        return IncompleteError(f"{cause}. What was saved before is kept.")
    return None
