"""Reviews as the site's addresses name them."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Depends

from evalcore.review.reviews import Review, find_review
from evalcore.web.failures import or_not_found
from evalcore.web.site import CurrentSite


def review_path(review: Review) -> str:
    return f"/reviews/{quote(review.name)}"


def _named_review(site: CurrentSite, name: str) -> Review:
    with or_not_found():
        return find_review(site.store, name)


NamedReview = Annotated[Review, Depends(_named_review)]
