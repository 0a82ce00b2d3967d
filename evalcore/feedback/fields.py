"""The fields of feedback as people spell them, and what makes a row of them valid."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.chats import read_inputs
from evalcore.datasets.fields import TAG_SEPARATORS
from evalcore.events.journal import MAX_ID_LENGTH
from evalcore.events.kinds import REQUEST_FIELDS
from evalcore.feedback.records import FIRST_DAY, HIGH_RATING, LAST_DAY, LOW_RATING, SEPARATOR
from evalcore.settings.feedback import TYPES
from evalcore.tables.batch import Batch, rows_where
from evalcore.tables.convert import parse_each, to_lists
from evalcore.tables.header import name_key
from evalcore.tables.reader import Field
from evalcore.text.ratings import rating_in


def _as_in_requests(name: str, *more: str) -> Field:
    field = REQUEST_FIELDS[name]
    return Field(field.kind, [name, *field.aliases, *more])


FIELDS = {
    "id": Field("text", ["feedback_id", "反馈id"]),
    "type": Field("text", ["feedback_type", "sentiment", "类型", "反馈类型"]),
    "thumbs": Field("text", ["thumb", "thumbs_up", "vote", "liked", "like", "helpful", "点赞"]),
    "thumbs_down": Field("boolean", ["disliked", "dislike", "点踩"]),
    "rating": Field("text", ["stars", "user_rating", "评分", "星级"]),
    "event": Field("text", ["event_id", "request_id", "trace_id"]),
    "user": _as_in_requests("user"),
    "conversation": _as_in_requests("conversation", "session", "thread_id"),
    "timestamp": _as_in_requests("timestamp", "date", "日期"),
    "question": _as_in_requests("input", "messages"),
    "answer": replace(
        _as_in_requests("output", "original_answer", "ai_response", "model_response"),
        kind="text_or_blank",
    ),
    "corrected_answer": Field(
        "text",
        [
            *("correction", "corrected", "correct_answer", "corrected_response"),
            *("suggested_answer", "纠正", "更正", "正确答案", "修正答案"),
        ],
    ),
    "comment": Field(
        "text",
        ["comments", "feedback_text", "user_comment", "评论", "评价", "反馈内容", "意见", "备注"],
    ),
    "tags": Field("any", ["tag", "labels", "标签"]),
    "system": _as_in_requests("system"),
    "context": _as_in_requests("context"),
}
COPIED_FROM_EVENTS = ("user", "conversation", "question", "messages", "answer", "system", "context")

_SPELLINGS = {
    "positive": "thumbs_up thumb_up up upvote like liked good helpful true yes 1 +1 👍 "
    "赞 点赞 好评 正面 满意 是",
    "negative": "thumbs_down thumb_down down downvote dislike disliked bad unhelpful not_helpful "
    "false no 👎 踩 点踩 差评 负面 不满意 否",
    "neutral": "中性 中评 一般",
    "correction": "corrected edit 纠正 纠错 更正 修正",
    "suggestion": "suggest idea feature_request 建议",
}
_TYPE_OF = {name_key(word): name for name in TYPES for word in (name, *_SPELLINGS[name].split())}
_DECORATION = re.compile("^feedbacktype\\.|[\U0001f3fb-\U0001f3ff\ufe0f]")  # An enum; a skin tone.


def _type(text: str) -> str:
    name = "negative" if text == "-1" else _TYPE_OF.get(_DECORATION.sub("", name_key(text)))
    if name is None:
        raise ValueError(f"is not one of {', '.join(TYPES)}, or thumbs up or down")
    return name


def _thumbs(text: str) -> str:
    return "negative" if text == "0" else _type(text)


def _rating(text: str) -> str:
    """Return the number as text, or the type for a thumb, which some exports call a rating."""
    if rating := rating_in(text, 5):
        return str(rating)
    if not any(map(str.isdigit, text)) and (name := _TYPE_OF.get(name_key(text))):
        return name
    raise ValueError("is not a whole number from 1 to 5")


def _type_and_rating(batch: Batch) -> tuple[pa.Array, pa.Array]:
    columns = batch.columns
    given, thumbs, rated = (
        parse_each(batch, name, columns[name], parse, pa.string())
        for name, parse in (("type", _type), ("thumbs", _thumbs), ("rating", _rating))
    )
    is_number = pc.utf8_is_digit(rated)
    rating = pc.if_else(is_number, rated, None).cast(pa.int64())
    by_rating = pc.if_else(pc.less_equal(rating, LOW_RATING), "negative", "neutral")
    kind = pc.coalesce(
        given,
        pc.if_else(columns["thumbs_down"], "negative", None),
        # Beside a column for thumbs down, an unset thumbs up is no verdict.
        pc.if_else(
            pc.and_(columns["thumbs_down"].is_valid(), pc.equal(thumbs, "negative")),
            "neutral",
            thumbs,
        ),
        pc.if_else(is_number, None, rated),
        pc.if_else(columns["corrected_answer"].is_valid(), "correction", None),
        pc.if_else(pc.greater_equal(rating, HIGH_RATING), "positive", by_rating),
    )
    return kind, rating


def stored_texts(batch: Batch, lists: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """Return the batch's texts as they are stored, with a chat apart from its last question."""
    # The reader has made text of a chat, as a CSV cell would hold it.
    chats = read_inputs(
        replace(batch, origin=replace(batch.origin, format="csv")),
        "question",
        whole_conversations=False,
    )
    texts = {name: values for name, values in batch.columns.items() if values.type == pa.string()}
    joined = {name: pc.binary_join(values, SEPARATOR) for name, values in lists.items()}
    texts |= joined | {"question": chats.texts, "messages": chats.messages}
    return {name: _without_nul(values) for name, values in texts.items()}


def _without_nul(texts: pa.Array) -> pa.Array:
    """PostgreSQL cannot store one."""
    data = texts.buffers()[2]
    holds_one = data is not None and b"\0" in data.to_pybytes()
    return pc.replace_substring(texts, "\0", "\ufffd") if holds_one else texts


def validate(read: Batch) -> Batch:
    """Return the sound rows with their fields in standard form. The others raise or are broken."""
    batch = replace(read, columns={name: read.columns[name] for name in FIELDS})
    kind, rating = _type_and_rating(batch)
    tags = to_lists(batch, "tags", split=TAG_SEPARATORS)
    columns = stored_texts(batch, {"tags": tags, "context": batch.columns["context"]})
    del columns["thumbs"]
    columns |= {"type": kind, "rating": rating, "timestamp": batch.columns["timestamp"]}
    # A form that was filled in with the answer and sent as it stood corrects nothing.
    untouched = pc.and_(
        pc.equal(columns["corrected_answer"], columns["answer"]), pc.not_equal(kind, "correction")
    )
    corrected = columns["corrected_answer"]
    columns["corrected_answer"] = pc.if_else(untouched.fill_null(False), None, corrected)

    batch.reject(rows_where(kind.is_null()), f"it needs a `type`: {', '.join(TYPES)}")
    # A blank reply is something to complain of. Praise of one is a fault in the sender.
    blank = pc.equal(columns["answer"], "").fill_null(False)
    columns["answer"] = pc.if_else(blank, None, columns["answer"])
    excused = {"question": False, "answer": pc.and_(blank, pc.not_equal(kind, "positive"))}
    for name, may_lack in excused.items():
        missing = pc.and_not(pc.and_(columns[name].is_null(), columns["event"].is_null()), may_lack)
        batch.reject(rows_where(missing), f"it has no `{name}`, and no `event` to take it from")
    for name in ("id", "event", "user", "conversation"):
        too_long = pc.greater(pc.utf8_length(columns[name]), MAX_ID_LENGTH)
        batch.reject(rows_where(too_long), f"`{name}` is over {MAX_ID_LENGTH} characters long")
    year = pc.year(columns["timestamp"])
    astray = pc.or_(pc.less(year, FIRST_DAY.year), pc.greater(year, LAST_DAY.year))
    batch.reject(rows_where(astray), f"its time is not between {FIRST_DAY} and {LAST_DAY}")
    return replace(batch, columns=columns).without_broken()
