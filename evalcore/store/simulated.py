"""The mark of a store that `evalcore simulate` has filled. Pages, reports and commands show it."""

from evalcore.store import files
from evalcore.store.store import Store

NOTICE = (
    "Simulated data: the customers, traffic and raters are made up. "
    "Delete .evalcore before real use."
)
_MARK = "simulated.txt"


def mark_simulated(store: Store) -> None:
    files.write_bytes(store.location(_MARK), f"{NOTICE}\n".encode())


def is_simulated(store: Store) -> bool:
    return not files.is_remote(store.root) and files.exists(store.location(_MARK))
