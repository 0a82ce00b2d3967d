"""Making text fit to leave the project: for a chat channel, a Prefect log or an artifact."""

import os
import re

from evalcore.text.personal import mask

_SECRET_NAME = re.compile(
    r"(^|_)(\w*KEY|TOKEN|SECRET|PASSWORD|PASS|AUTH_STRING|WEBHOOK|NOTIFY|DATABASE_URL)(_|$)",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 8  # Shorter values are dummies, such as "EMPTY", and ordinary words.
_URL_PASSWORD = re.compile(r"(?<=://)[^\s/@:]*:[^\s/@]+(?=@)")


def redact(text: str) -> str:
    """Return `text` without the secrets of the environment, passwords in URLs and personal data."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[secret]")
    return mask(_URL_PASSWORD.sub("[secret]", text))
