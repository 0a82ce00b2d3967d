from tests.support.browser import chromium, open_page  # noqa: F401
from tests.support.site import site  # noqa: F401
