"""One `[[deny]]` table, and whether a call falls under it."""

from fnmatch import fnmatchcase

from ipse.guard import paths, programs
from ipse.guard.actions import Action
from ipse.guard.limits import WorkLimit
from ipse.guard.syntax import parse

CONDITIONS = ("tool", "command", "path", "edit")


class Rule:
    def __init__(self, table: dict[str, str]) -> None:
        self._tool = table.get("tool", "*").casefold()
        self._command = _Command(table["command"]) if "command" in table else None
        self._path = paths.Glob(table["path"]) if "path" in table else None
        self._edit = paths.Glob(table["edit"]) if "edit" in table else None
        terms = ", ".join(f"{key} = {table[key]!r}" for key in CONDITIONS if key in table)
        self.reason = table.get("reason", f"The policy denies this call ({terms})")

    def matches(self, tool: str, actions: list[Action]) -> bool:
        if not fnmatchcase(tool.casefold(), self._tool):
            return False
        if self._path and not any(map(self._path.matches, {p for a in actions for p in a.named})):
            return False
        if self._command:
            actions = [action for action in actions if self._command.matches(action)]
            if not actions:
                return False
        changed = {path for action in actions for path in action.changed}
        return self._edit is None or any(map(self._edit.matches, changed))


class _Command:
    """Words that must come in order, and short flags that may come anywhere after the first."""

    def __init__(self, text: str) -> None:
        words = text.split() if set(text).isdisjoint("'\"\\;&|<>()`") else _quoted_words(text)
        self._first, *rest = words
        # The options of `find` are whole words behind one dash.
        bundles = [word for word in rest if _is_bundle(word) and self._first != "find"]
        self._flags = programs.short_flags(bundles)
        self._rest = [word for word in rest if word not in bundles]

    def matches(self, action: Action) -> bool:
        words = action.words
        if action.program in programs.INERT:
            candidates = words[: programs.start(words) + 1]
        else:
            candidates = words
        first = programs.name(self._first)
        at = next((i for i, word in enumerate(candidates) if programs.name(word) == first), None)
        if at is None or not self._flags <= programs.short_flags(words[at + 1 :]):
            return False
        remaining = iter(words[at + 1 :])
        return all(any(_same(wanted, word, action) for word in remaining) for wanted in self._rest)


def _quoted_words(text: str) -> list[str]:
    node, *others = parse(text, WorkLimit())
    if others or node.redirects or not node.words:
        raise ValueError("command must be the words of one command, with no pipe or redirection")
    return ["".join(part.text for part in word.parts) for word in node.words]


def _is_bundle(word: str) -> bool:
    letters = word[1:]
    return word[:1] == "-" and letters.isalpha() and len(set(letters)) == len(letters) <= 4


def _same(wanted: str, word: str, action: Action) -> bool:
    spelled = paths.composed(word)
    if spelled == wanted or (wanted.startswith("--") and spelled.startswith(wanted + "=")):
        return True
    if wanted.startswith(("/", "~", "$HOME")):
        return paths.split(paths.absolute(wanted, "")) in action.resolve(word)
    return False
