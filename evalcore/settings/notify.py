"""Where notifications go."""

from evalcore.settings.base import OneOrMany

Channels = OneOrMany[str]
