"""Calling an address that is itself a secret, so that no error may quote it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from requests import Response

TIMEOUT_SECONDS = 10


class DeliveryError(Exception):
    """A call failed. The message is safe to store and to show."""


def call(method: str, url: str, json: Any = None) -> "Response":
    import requests

    try:
        response = requests.request(method, url, json=json, timeout=TIMEOUT_SECONDS)
    except (requests.RequestException, ValueError) as error:
        raise DeliveryError(f"no answer ({type(error).__name__})") from None
    if not response.ok:
        raise DeliveryError(f"refused with code {response.status_code}")
    return response
