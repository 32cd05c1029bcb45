"""What an import or an export did, for its caller to tell."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ipse.errors import InputError
from ipse.persona.parsers import excerpt

_LISTED = 20


@dataclass
class ImportReport:
    """`faults` describes the first of the `skipped` entries, and quotes none of them.

    `is_incomplete` holds if the skipped ones were ipse's own, so that the agent lacks something.
    """

    soul: str = ""
    outcome: str = ""
    signer: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    is_incomplete: bool = False
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def entry(self, member: str, number: int) -> Iterator[None]:
        """A ValueError inside skips this entry, and is recorded as a fault."""
        try:
            yield
        except InputError:
            raise
        except ValueError as error:
            self.skipped += 1
            if len(self.faults) < _LISTED:
                self.faults.append(f"Entry {number} of {excerpt(member)} was skipped: {error}.")

    def messages(self) -> list[str]:
        more = self.skipped - len(self.faults)
        return [*self.faults, *[f"{more:,} more entries were skipped."] * bool(more), *self.notes]
