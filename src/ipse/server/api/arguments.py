"""What several operations take: ids, whom a request is about, and a place in a list."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ipse.errors import InputError
from ipse.inputs import MAX_ID, MAX_TEXT

_Item = TypeVar("_Item")

_PRINTABLE = r"^[^\x00-\x1f\x7f]*$"
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID, pattern=_PRINTABLE)]
Search = Annotated[str, Field(max_length=MAX_ID, pattern=_PRINTABLE)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
RowId = Annotated[int, Field(ge=0, lt=2**62)]


class Arguments(BaseModel):
    """The base of every query and body. An unknown argument is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Person(Arguments):
    user: Id | None = Field(None, description="Any id of yours. None of them names the owner.")
    owner: bool = Field(False, description="The owner, in place of `user`. It needs an admin key.")


class PersonOrShared(Person):
    shared: bool = Field(False, description="What all users may be told. It needs an admin key.")


class PageQuery(Arguments):
    limit: int = Field(50, ge=1, le=500)
    cursor: str | None = Field(None, max_length=5000, description="The `next` of the last page.")

    def place(self, shape: TypeAdapter[_Item]) -> _Item | None:
        """The sort key that the cursor holds, after which this page starts."""
        if not self.cursor:
            return None
        try:
            return shape.validate_json(base64.urlsafe_b64decode(self.cursor))
        except ValueError:
            raise InputError("That cursor is not the `next` of this list; start again.") from None

    def page(
        self, found: Sequence[_Item], place: Callable[[_Item], Any]
    ) -> tuple[list[_Item], str | None]:
        """One page of `found`, and the next one's cursor. Read one more than `limit`."""
        items = list(found[: self.limit])
        return items, cursor(place(items[-1])) if found[self.limit :] else None


def cursor(place: Any) -> str:
    return base64.urlsafe_b64encode(json.dumps(place).encode()).decode()
