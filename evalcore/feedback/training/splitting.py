"""The third step: deal the questions out to train and validation."""

import numpy as np
import pyarrow as pa

from evalcore.feedback.training.job import Export, Stage
from evalcore.store import files


def split(export: Export, cleaned: Stage) -> str:
    """Write, for each cleaned row, whether it is for validation. Return the file's location.

    The question's fingerprint decides, so it keeps its side in both formats and as feedback grows.
    """
    questions = files.read_parquet(cleaned.location, ["fingerprint"])["fingerprint"].to_numpy()
    share = export.validation_share
    validation = questions < share * 2.0**64
    # Chance must leave neither file empty, where there are questions enough for both.
    if validation.all():
        validation[:] = False
    if not validation.any() and len(np.unique(questions)) * share >= 1:
        validation = questions == questions.min()
    location = f"{export.work}/split.parquet"
    files.write_parquet(location, pa.table({"validation": validation}), scratch=True)
    return location
