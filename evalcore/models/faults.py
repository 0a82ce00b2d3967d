"""What a failed call means: try again, give up on this request, or give up on them all."""

import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from evalcore.errors import IncompleteError, InputError
from evalcore.models.reply import Reply
from evalcore.settings.endpoint import OPENAI_URL
from evalcore.tables.cells import parse_json

LONGEST_WAIT = 120.0
_BILLING_CODES = {
    "credit_balance_exhausted",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "billing_hard_limit_reached",
    "Arrearage",
}
_FILTER_CODES = {"content_filter", "content_policy_violation", "data_inspection_failed"}
_TOO_LONG = re.compile(r"context.?(length|window|size)|too (long|large)|input length", re.I)
_UNKNOWN_MODEL = re.compile(r"(unknown|invalid) model|model.{0,80}(not exist|not found)", re.I)


class FaultKind(Enum):
    REFUSED = auto()
    SERVER = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()


@dataclass(eq=False)
class Fault(Exception):
    """A failure that may pass."""

    kind: FaultKind
    message: str
    wait: float | None = None
    may_be_billing: bool = False


@dataclass(eq=False)
class Rejection(Exception):
    """A request that will never succeed as it is."""

    message: str
    filtered: bool = False
    particular: bool = True
    """Known to be about this request alone, so it casts no doubt on the settings."""
    diagnosis: str | None = None
    """What is wrong with the settings, should no request get through."""

    def as_reply(self) -> Reply:
        return Reply("", "filtered", self.message) if self.filtered else Reply.failure(self.message)


@dataclass(frozen=True)
class ErrorBody:
    message: str
    code: str = ""
    parameter: str = ""

    @classmethod
    def parse(cls, body: bytes) -> "ErrorBody":
        text = body[:20_000].decode("utf-8", "replace")
        try:
            error = parse_json(text)
        except ValueError:
            return cls(excerpt(re.sub(r"<[^<>]*>", " ", text)))
        if isinstance(error, list) and error:  # Gemini wraps its error in a list.
            error = error[0]
        if isinstance(error, dict):
            error = error.get("error") or error
        if not isinstance(error, dict):
            return cls(excerpt(str(error)))
        message = error.get("message") or error.get("detail") or text
        code = error.get("code") or error.get("type") or ""
        return cls(excerpt(str(message)), str(code), str(error.get("param") or ""))


def excerpt(text: str) -> str:
    short = " ".join(text[:2000].split())
    short = short if len(short) <= 400 else f"{short[:400]}…"
    return short.encode("utf-8", "replace").decode()


def classify(
    service: str,
    status: int,
    headers: Mapping[str, str],
    body: bytes,
    *,
    parameters: Collection[str] = (),
) -> Exception:
    """Return the exception for an HTTP error. `parameters` are the optional keys that were sent."""
    error = ErrorBody.parse(body)
    said = f"HTTP {status}: {error.message}".removesuffix(": ")
    # At OpenAI this code means an empty account, but at DashScope a per-minute limit.
    no_quota = error.code == "insufficient_quota"
    if status == 402 or error.code in _BILLING_CODES or (no_quota and OPENAI_URL in service):
        return IncompleteError(f"{service} is out of credit ({said}).")
    if status in (408, 409, 425, 429) or status >= 500:
        wait = _retry_after(headers)
        if wait is not None and wait > LONGEST_WAIT:
            return IncompleteError(f"{service} asks to come back in {wait:.0f} s ({said}).")
        kind = FaultKind.REFUSED if status == 429 or wait is not None else FaultKind.SERVER
        return Fault(kind, said, wait, may_be_billing=no_quota)
    if error.code in _FILTER_CODES:
        return Rejection(said, filtered=True)
    if status in (401, 407):
        return InputError(f"{service} did not accept the key ({said}). {_KEY_ADVICE}")
    if status < 400:
        return InputError(f"{service} redirects to {headers.get('location')}: use that address.")
    unknown_model = f"{service} does not know the model ({said}). Check `model`."
    if error.code == "model_not_found":
        return InputError(unknown_model)
    if _UNKNOWN_MODEL.search(f"{error.code} {error.message}"):
        return Rejection(said, particular=False, diagnosis=unknown_model)
    too_long = status == 413 or _TOO_LONG.search(f"{error.code} {error.message}")
    if too_long and error.parameter not in parameters:
        return Rejection(said)
    for name in parameters:
        if name == error.parameter or re.search(rf"\b{re.escape(name)}\b", error.message):
            advice = f"Change or remove `{name}` in the settings."
            diagnosis = f"{service} rejected `{name}` ({said}). {advice}"
            return Rejection(said, particular=False, diagnosis=diagnosis)
    return Rejection(said, particular=False)


_KEY_ADVICE = (
    "Check the variable that holds it. A suite's own `base_url` gets a key only through "
    "`api_key_env`."
)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * scale
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
