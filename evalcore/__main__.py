"""The process of the `evalcore` command, also started by `python -m evalcore`."""

import atexit
import gc
import os

# Imports and calls make millions of objects and next to no cycles. At Python's default of 700,
# collections take a third of a short run, the last of them just before the memory is dropped.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def start() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 2, 10)
    atexit.register(gc.freeze)
    # Else NumPy's idle threads spin for 2**28 cycles after its import, beside ours.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    from evalcore.cli.main import main

    main(prog_name="evalcore")


if __name__ == "__main__":
    start()
