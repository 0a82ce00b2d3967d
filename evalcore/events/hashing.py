"""64-bit hashes of whole columns, for finding repeated ids and for drawing samples."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def mix(values: Hashes) -> Hashes:
    """Scramble each value, as the last step of the SplitMix64 generator does."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    return values ^ (values >> np.uint64(31))


def hash_texts(texts: pa.Array) -> Hashes:
    """Return the same hash for the same text, in any process. Null counts as empty."""
    texts = texts.fill_null("")
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    padded = bytes(data[edges[0] : edges[-1]] if data else b"") + bytes(8)
    # The eight bytes that begin at each position, so that a round takes in a word of every text.
    words = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
    starts, lengths = edges[:-1] - edges[0], np.diff(edges)
    hashes, shortest = mix(lengths.astype(np.uint64)), int(lengths.min(initial=1 << 30))
    for done in range(0, int(lengths.max(initial=0)), 8):
        rows = slice(None) if done < shortest else np.flatnonzero(lengths > done)
        word = words[starts[rows] + done]
        if done + 8 > shortest:
            word &= _LOW_BYTES[np.minimum(lengths[rows] - done, 8)]
        hashes[rows] = mix(hashes[rows] ^ word)
    return hashes
