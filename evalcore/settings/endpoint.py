"""An OpenAI-compatible endpoint: where it is, which key it gets and how hard it is driven."""

import os
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator
from pydantic_core import to_jsonable_python

from evalcore.errors import InputError
from evalcore.settings.base import Settings, VariableName

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    if parts.username or parts.password:
        raise ValueError("must not hold a user or a password: settings are stored with each run")
    return url


def _check_base_url(url: str) -> str:
    if "?" in _check_url(url) or "#" in url:
        raise ValueError("must end before the `?`. Use `api_key_env` and `api_version` instead")
    return url


Url = Annotated[str, AfterValidator(_check_url)]
AS_JSON = AfterValidator(lambda value: to_jsonable_python(value, fallback=str))
"""For what is sent as given: YAML reads 2025-01-31 as a date, which JSON cannot hold."""


class Price(Settings):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat = 0
    cached_input: NonNegativeFloat | None = None


class Limits(Settings):
    """How calls to a service are paced. None of this changes what is asked."""

    concurrency: int | None = Field(None, ge=1, le=4096)
    """The most calls at once, and where a run starts. Unset, it starts low and finds the limit."""
    timeout: PositiveFloat = 300
    retries: int = Field(8, ge=0, le=100)
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None

    def divided(self, parts: int) -> Self:
        """Return the limits for one of several equal users."""
        shares = {
            "concurrency": self.concurrency and max(1, self.concurrency // parts),
            "requests_per_minute": self.requests_per_minute and self.requests_per_minute / parts,
            "tokens_per_minute": self.tokens_per_minute and self.tokens_per_minute / parts,
        }
        return self.model_copy(update=shares)


class Endpoint(Limits):
    model: str = Field(min_length=1)
    base_url: Annotated[str, AfterValidator(_check_base_url)] | None = None
    api_key_env: VariableName | None = None
    api_version: str | None = None
    params: Annotated[dict[str, Any], AS_JSON] = Field(default_factory=dict)
    price: Price | None = None
    stream: bool = False
    batch: bool = False
    inputs_per_request: int | None = Field(None, ge=1, le=2048)
    """For embeddings and moderation, where a provider takes fewer texts at once than OpenAI."""

    @model_validator(mode="after")
    def _check_params(self) -> Self:
        if taken := sorted(self.params.keys() & {"model", "messages", "stream"}):
            raise ValueError(f"'{taken[0]}' does not belong in params: evalcore sets it")
        if self.stream and self.batch:
            raise ValueError("a batch cannot be streamed: drop `stream` or `batch`")
        return self

    def url(self) -> str:
        """Return the address that calls go to."""
        named = self.base_url or os.environ.get("OPENAI_BASE_URL")
        if not named and self.api_key_env not in (None, OPENAI_KEY):
            raise InputError(
                f"`api_key_env: {self.api_key_env}` needs a `base_url`: "
                "without one that key would be sent to OpenAI."
            )
        try:
            return _check_base_url(named or OPENAI_URL).rstrip("/")
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL {error}.") from None

    def key(self) -> str | None:
        """Return the key for this endpoint. OpenAI's key never follows a suite's own base_url."""
        url = self.url()
        if self.api_key_env:
            return read_secret(self.api_key_env)
        if url == OPENAI_URL:
            return read_secret(OPENAI_KEY)
        if url == os.environ.get("OPENAI_BASE_URL", "").rstrip("/"):
            return read_secret(OPENAI_KEY) if os.environ.get(OPENAI_KEY, "").strip() else None
        return None


def read_secret(variable: str) -> str:
    """Return a key or token from the environment, fit to be sent in a header."""
    value = os.environ.get(variable, "").strip()
    if not value:
        raise InputError(f"The environment variable {variable} is not set.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds a line break or a non-ASCII character. Copy it again.")
    return value
