"""What happens to users' feedback."""

from evalcore.settings.base import Settings


class FeedbackSettings(Settings):
    pass
