"""What each area of the product brings to the tests that walk every route and page. A module here may define:

ROUTES        for each API route, the lowest role that may call it and the body that it sends, which may be FILE.
              The role `owner` is for a row of the admin's own, which others may be told is not there.
STOPS_SHORT   for a route that needs an outside server, the refusal that a caller gets once they are let in
OPEN_ROUTES   for each route that takes no bearer token, its status for an empty body that nobody has signed
owned(admin)  makes the rows that ROUTES name, and gives their ids
FOR_VIEWERS, FOR_MEMBERS  the pages that open to each role, written out so that opening one takes a second edit
furnish(owner, mark)      makes one of everything with `mark` in its text, and gives the ids that pages take
"""

from importlib import import_module
from pkgutil import iter_modules

FILE = "a small CSV file"
AREAS = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]


def gathered(name):
    return {item for area in AREAS for item in getattr(area, name, ())}
