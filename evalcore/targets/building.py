"""Which class serves which target settings."""

from evalcore.models.gateway import Gateway
from evalcore.settings.targets import (
    HttpTarget,
    LocalTarget,
    ModelTarget,
    PythonTarget,
    RecordedTarget,
    TargetSettings,
)
from evalcore.store.cache import Cache
from evalcore.targets.base import Target


def build_target(settings: TargetSettings, gateway: Gateway, cache: Cache) -> Target | None:
    """Return the target, having checked its keys and templates, or None if it is recorded."""
    match settings:
        case ModelTarget():
            from evalcore.targets.model import ApiModel

            return ApiModel(settings, gateway, cache)
        case LocalTarget():
            from evalcore.targets.local import LocalModel

            return LocalModel(settings, gateway)
        case PythonTarget():
            from evalcore.targets.python import PythonFunction

            return PythonFunction(settings, gateway)
        case HttpTarget():
            from evalcore.targets.http import HttpService

            return HttpService(settings, gateway)
        case RecordedTarget():
            return None
