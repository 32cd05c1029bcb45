"""Who is speaking: the one value that every door makes, and every layer below reads."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, Self

from ipse import inputs
from ipse.errors import InputError

Role = Literal["owner", "user", "stranger", "everyone"]
NO_SCOPE = ""

# How each role starts a stored `user_id`. No id can hold a control character or be empty, so no
# user can take another role's key.
_PREFIXES: dict[Role, str] = {"owner": "", "user": "", "stranger": "\t", "everyone": "\n"}


class Default(Enum):
    """Stands for `user=` left out, which None must not: a missing id is not the owner."""

    OWNER = "the owner"


User = str | Default


@dataclass(frozen=True, slots=True)
class Speaker:
    """A person, and the setting in which they speak.

    `name` is a user's id. A stranger is a caller who gave none, and is named after their
    conversation. "everyone" never speaks, but holds the memories that all users may be told.
    `scope` is a story or project, and `room` a place where others read along. Nothing of a turn
    that is `off_the_record` reaches the home.
    """

    role: Role
    name: str = ""
    scope: str = NO_SCOPE
    room: str | None = None
    off_the_record: bool = False

    @classmethod
    def of(
        cls,
        user: User,
        scope: str | None = None,
        *,
        shared: bool = False,
        off_the_record: bool = False,
    ) -> Self:
        """The speaker that a caller's arguments name. Each is checked."""
        if not isinstance(shared, bool):
            raise InputError(f"shared must be True or False, not {shared!r:.40}.")
        if user is Default.OWNER:
            person = cls("everyone" if shared else "owner")
        elif shared:
            raise InputError(
                "A shared memory belongs to no one user; give user or shared, not both."
            )
        else:
            person = cls(
                "user", inputs.identifier(user, "user", "; leave it out to mean the owner")
            )
        return replace(person.within(scope), off_the_record=bool(off_the_record))

    @classmethod
    def stored(cls, key: str, scope: str = NO_SCOPE) -> Self:
        """The speaker of a row in the store."""
        if key == _PREFIXES["everyone"]:
            return cls("everyone", "", scope)
        if key.startswith(_PREFIXES["stranger"]):
            return cls("stranger", key[1:], scope)
        return cls("user" if key else "owner", key, scope)

    @property
    def key(self) -> str:
        """The person as the store names them, in its `user_id` columns."""
        return _PREFIXES[self.role] + self.name

    @property
    def user_id(self) -> str | None:
        """The id that a caller gave. The owner, a stranger and everyone have none."""
        return self.name if self.role == "user" else None

    def within(self, scope: str | None) -> Self:
        """The same person in a scope that a caller names, or outside any."""
        checked = NO_SCOPE if scope is None else inputs.identifier(scope, "scope")
        return replace(self, scope=checked)


OWNER = Speaker("owner")
STRANGER = Speaker("stranger")
EVERYONE = Speaker("everyone")
