import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agencycore.settings")
django.setup(set_prefix=False)

from agencycore.handler import Handler  # noqa: E402  Django must be set up first.
from agentic.api.body_limit import with_body_limit  # noqa: E402
from agentic.mcp.edge import with_mcp  # noqa: E402

application = with_mcp(with_body_limit(Handler()))
