"""One good request for each route, from the tables in `tests/areas`."""

import json
import re
from collections import ChainMap

from agentic.definitions.templates import templates
from tests.areas import AREAS

ROUTES = {route: area for area in AREAS for route in getattr(area, "ROUTES", ())}
OPEN_ROUTES = dict(ChainMap(*(getattr(area, "OPEN_ROUTES", {}) for area in AREAS)))
STOPS_SHORT = dict(ChainMap(*(getattr(area, "STOPS_SHORT", {}) for area in AREAS)))


def general(route):
    return re.sub(r"{\w+}", "{}", route.partition("?")[0])


def filled(route, names):
    return route.format(**names, guess="a-guess").split()


def request_for(route, owned):
    """Its method, path and body, on these rows."""
    names = owned | {"template": templates().first().id, "tool": "crm.search", "capability": "company.search"}
    _, body = ROUTES[route].ROUTES[route]
    method, path = filled(route, names)
    return method, path, json.loads(re.sub(r"{(\w+)}", lambda name: str(names[name[1]]), json.dumps(body)))
