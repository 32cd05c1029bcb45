"""A question for the task model: instructions from a text file, and material as data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ipse.text.secrets import redact
from ipse.wire.values import each_text

_FRAME = Path(__file__).with_name("prompt.txt")


@dataclass(frozen=True)
class Prompt:
    """`data` is what this question is about. Anything that a user or a model wrote goes there.

    `background` is the same from call to call, such as the persona. It follows the instructions, so
    that a provider can cache both. Secrets in either are redacted.
    """

    instructions: Path
    data: Mapping[str, Any]
    background: Mapping[str, Any] = field(default_factory=dict)

    def messages(self, schema: Mapping[str, Any]) -> list[dict[str, str]]:
        """The schema is always shown, since some servers enforce it without telling the model."""
        stable = [_read(self.instructions), _read(_FRAME), json.dumps(schema, ensure_ascii=False)]
        if self.background:
            stable.append(f"Background:\n{_as_data(self.background)}")
        return [
            {"role": "system", "content": "\n\n".join(stable)},
            {"role": "user", "content": _as_data(self.data)},
        ]

    def texts(self) -> list[str]:
        """Every string in the material, as the model sees it."""
        found: list[str] = []

        def note(text: str) -> str:
            found.append(redact(text))
            return text

        each_text([self.data, self.background], note)
        return found


def is_quoted(quote: str, text: str) -> bool:
    """Whether a quote is in `text` as the model saw it, but for case, spaces and punctuation."""
    wanted = _letters(quote)
    return wanted in _letters(redact(text)) if wanted else bool(quote.strip() and quote in text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _as_data(data: Mapping[str, Any]) -> str:
    return json.dumps(each_text(data, redact), ensure_ascii=False)


@cache
def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8").strip()
