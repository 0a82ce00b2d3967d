"""Telling an outside watchdog that a scheduled run took place."""

import logging

from pydantic import SecretStr

from evalcore.errors import InputError
from evalcore.notify.web_calls import DeliveryError, call
from evalcore.settings.notify import expand_variables

log = logging.getLogger(__name__)
_ATTEMPTS = 3


def send_heartbeat(address: SecretStr) -> None:
    """GET the address. A failure only warns: the watchdog raises the alarm by itself."""
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            call("GET", expand_variables(address.get_secret_value()))
        except (DeliveryError, InputError) as error:
            if attempt == _ATTEMPTS:
                log.warning("Calling heartbeat_url failed: %s", error)
        else:
            return
