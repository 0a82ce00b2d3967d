"""The home page: is the application all right?"""

from fastapi import APIRouter, Request, Response

from evalcore.web.pages import page
from evalcore.web.site import CurrentSite, Feature

pages = APIRouter()


@pages.get("/")
def show_home(request: Request, site: CurrentSite) -> Response:
    cards = [feature.home_cards(site) for feature in site.features if feature.home_cards]
    return page(request, "home.html", cards=cards)


feature = Feature(0, pages, navigation={"Overview": "/"})
