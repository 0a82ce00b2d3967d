"""How the live application's events are kept."""

from evalcore.settings.base import Settings


class EventSettings(Settings):
    pass
