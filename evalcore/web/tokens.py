"""Who may use the web application. A secret is shown once; the store keeps only its digest."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import bindparam, delete, insert, select

from evalcore.errors import InputError, suggest
from evalcore.store.schema.tokens import browser_sessions, tokens
from evalcore.store.store import Store

Role = Literal["owner", "rater", "application"]
STARTUP = "startup"
"""The name of the owner's token that the server prints when it starts."""
SESSION_LENGTH = timedelta(days=30)

_ALL = select(tokens.c.id, tokens.c.role, tokens.c.name, tokens.c.created)
_BY_SECRET = _ALL.where(tokens.c.digest == bindparam("digest"))
_BY_SESSION = _ALL.join(browser_sessions).where(
    browser_sessions.c.digest == bindparam("digest"), browser_sessions.c.expires > bindparam("now")
)


@dataclass(frozen=True)
class Token:
    id: int
    role: Role
    name: str
    created: datetime


def _new_secret() -> str:
    return "evc_" + secrets.token_hex(24)


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()


def create_token(store: Store, role: Role, name: str, *, replace: bool = False) -> str | None:
    """Return a new token's secret; None if the name has a token and it is not to be replaced."""
    secret = _new_secret()
    new = store.insert(tokens).values(
        role=role, name=name, digest=_digest(secret), created=datetime.now(UTC)
    )
    with store.write() as connection:
        if replace:
            connection.execute(delete(tokens).filter_by(role=role, name=name))
        made = connection.scalar(new.on_conflict_do_nothing().returning(tokens.c.id))
    return None if made is None else secret


def renew_startup_token(store: Store) -> str:
    """Return a new secret for the printed link. The last one ends; signed-in browsers stay."""
    secret = _new_secret()
    fresh = {"digest": _digest(secret), "created": datetime.now(UTC)}
    new = store.insert(tokens).values(role="owner", name=STARTUP, **fresh)
    with store.write() as connection:
        connection.execute(new.on_conflict_do_update(index_elements=["role", "name"], set_=fresh))
    return secret


def list_tokens(store: Store) -> list[Token]:
    with store.read() as connection:
        rows = connection.execute(_ALL.order_by(tokens.c.role, tokens.c.name))
        return [Token(*row) for row in rows]


def revoke_token(store: Store, role: Role, name: str) -> None:
    """End the token, and sign out every browser that used it."""
    with store.write() as connection:
        this = delete(tokens).where(tokens.c.role == role, tokens.c.name == name)
        revoked = connection.execute(this).rowcount
    if not revoked:
        names = [token.name for token in list_tokens(store) if token.role == role]
        raise InputError(f"There is no {role} token '{name}'. {suggest(name, names)}")


def find_token(store: Store, secret: str) -> Token | None:
    with store.read() as connection:
        row = connection.execute(_BY_SECRET, {"digest": _digest(secret)}).first()
    return Token(*row) if row else None


def open_session(store: Store, token: Token) -> str:
    """Return the secret for a browser's cookie, which is of no use as a token."""
    secret, now = _new_secret(), datetime.now(UTC)
    session = {"digest": _digest(secret), "token": token.id, "expires": now + SESSION_LENGTH}
    with store.write() as connection:
        connection.execute(delete(browser_sessions).where(browser_sessions.c.expires < now))
        connection.execute(insert(browser_sessions), session)
    return secret


def find_session(store: Store, secret: str) -> Token | None:
    wanted = {"digest": _digest(secret), "now": datetime.now(UTC)}
    with store.read() as connection:
        row = connection.execute(_BY_SESSION, wanted).first()
    return Token(*row) if row else None


def close_session(store: Store, secret: str) -> None:
    this = delete(browser_sessions).where(browser_sessions.c.digest == _digest(secret))
    with store.write() as connection:
        connection.execute(this)
