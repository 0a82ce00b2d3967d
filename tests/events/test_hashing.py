import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from evalcore.events.hashing import hash_texts


@given(st.lists(st.text("ab\0退", max_size=20), min_size=1))
def test_a_hash_depends_on_its_text_alone_and_tells_texts_apart(texts):
    together = hash_texts(pa.array(["left out", *texts]).slice(1)).tolist()
    assert together == [hash_texts(pa.array([text]))[0] for text in texts]
    assert len(set(together)) == len(set(texts))
