from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from agentic.tools import Arguments
from capabilities.mail.addresses import normalize

MESSAGE_ID = r"<[!-;=?-~]{3,250}>"


def _one_line(text: str) -> str:
    return " ".join(text.split())


class Email(Arguments):
    to: Annotated[
        list[Annotated[str, AfterValidator(normalize)]],
        Field(min_length=1, max_length=50),
        AfterValidator(lambda addresses: list(dict.fromkeys(addresses))),
    ]
    subject: Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_one_line)]
    body: Annotated[str, Field(min_length=1, max_length=100_000, description="Plain text.")]
    thread_id: Annotated[str, Field(pattern=f"^{MESSAGE_ID}$")] | None = Field(
        None, description="From an earlier send, to write in its thread."
    )
    unless_replied: bool = Field(False, description="Send nothing if that thread has had a reply.")
    # The platform fills this in, so that rules and reviewers see who it is from.
    sender: SkipJsonSchema[str] = ""

    @model_validator(mode="after")
    def _has_a_thread_to_check(self) -> Self:
        if self.unless_replied and not self.thread_id:
            raise ValueError("unless_replied needs a thread_id.")
        return self


class Sent(BaseModel):
    message_id: str | None
    thread_id: str
    skipped: bool = False
    reason: str | None = Field(None, description="Why it was skipped.")
