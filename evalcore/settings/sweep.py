"""The prompts, models and parameters that `evalcore sweep` combines."""

from evalcore.settings.base import Settings


class SweepSettings(Settings):
    pass
