"""What a server says of one tool. An admin approves exactly this."""

from pydantic import BaseModel

from agentic.contracts.keys import fingerprint
from agentic.contracts.limits import REMOTE_TOOL_BYTES
from agentic.contracts.refusals import Issue
from agentic.contracts.schemas import Schema, schema_issues
from agentic.contracts.values import encode


class Offer(BaseModel):
    # A digest of the address, since the same words from another server are another tool.
    source: str
    title: str
    description: str
    input_schema: Schema
    output_schema: Schema | None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self)

    def issues(self) -> list[Issue]:
        """Why it cannot be approved."""
        if (size := len(encode(self))) > REMOTE_TOOL_BYTES:
            message = f"Its description and schemas are {size:,} bytes, and the limit is {REMOTE_TOOL_BYTES:,}."
            return [Issue("too_large", "", message)]
        return list(schema_issues(self.input_schema, "input_schema"))
