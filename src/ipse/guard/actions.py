"""What a call does, in the terms that rules match: words run, paths named, paths changed."""

import re
from itertools import pairwise

from ipse.guard import paths, programs
from ipse.guard.limits import WorkLimit
from ipse.guard.paths import Path

_PATCH_HEADER = (
    r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |--- |\+\+\+ |(?:rename|copy) "
    r"(?:from|to) )([^\t\r\n]+)"
)
_LITERAL = r"""['"]>{0,2}([^'"\s]+)(?=['"])"""


class Argument(str):
    """A word after expansion, which remembers how it was written."""

    wild = False
    source = ""


class Action:
    """One command, or the file arguments of a tool."""

    def __init__(self, directories: list[str], budget: WorkLimit) -> None:
        self._directories, self._budget = directories, budget
        self._resolved: dict[tuple[str, bool], set[Path]] = {}
        self.words: list[str] = []
        self.program = ""
        self.named: set[Path] = set()
        self.changed: set[Path] = set()
        self.swept: set[tuple[Path, str]] = set()  # A folder, and a glob on what changes in it.

    def resolve(self, word: str) -> set[Path]:
        """Every path that a word may stand for."""
        wild = isinstance(word, Argument) and word.wild
        if (word, wild) not in self._resolved:
            found: set[Path] = set()
            for spelling in _spellings(word):
                for directory in self._directories:
                    path = paths.absolute(spelling, directory)
                    matches = paths.existing(path, self._budget) if wild else []
                    # To name everything in a folder is to name the folder.
                    whole = [path[:-1]] if wild and path.endswith("/*") else []
                    for each in (path, *matches, *whole):
                        found |= paths.forms(each, self._budget)
            self._resolved[word, wild] = found
        return self._resolved[word, wild]

    def touch(self, words: list[str], changes: bool = False) -> None:
        self._budget.spend(len(words) // 4)
        for word in words:
            found = self.resolve(word)
            self.named |= found
            if changes:
                self.changed |= found

    def sweep(self, folders: list[str], names: list[str]) -> None:
        self._budget.spend(len(folders) * sum(map(paths.matching_cost, names)))
        for folder in folders:
            self.swept |= {(path, name) for path in self.resolve(folder) for name in names}

    def patch(self, text: str) -> bool:
        """Note the files of a unified diff or an `apply_patch` text, and say if it is one."""
        if "*** " not in text and "+++ " not in text and "rename to " not in text:
            return False
        files = [file.strip().strip('"') for file in re.findall(_PATCH_HEADER, text)]
        self.touch(files + [file[2:] for file in files if file[:2] in ("a/", "b/")], changes=True)
        return bool(files)

    def code(self, text: str) -> None:
        """Any quoted word in the code of another language may be a file that it writes."""
        if "'" in text or '"' in text:
            self.touch(re.findall(_LITERAL, text), changes=True)

    def command(self, words: list[str], stdin: str) -> None:
        at = programs.start(words)
        self.words = words
        for option, folder in pairwise(words):
            if option in ("-C", "--chdir", "--directory") and len(self._directories) < 16:
                moved = [paths.absolute(folder, directory) for directory in self._directories]
                self._directories = self._directories + moved
        self.program = program = programs.name(words[at]) if at < len(words) else ""
        arguments = programs.mentioned(program, words[at + 1 :])
        self.touch([word for word in words[: at + 1] if "/" in word or "=" in word] + arguments)
        self.touch(programs.changed(program, arguments), changes=True)
        self.sweep(*programs.swept(program, arguments))
        if program in programs.INERT:
            return
        if program in programs.PATCHERS:
            for text in (stdin, *arguments):
                self.patch(text)
        if any(
            programs.name(word).rstrip("0123456789.") in programs.INTERPRETERS for word in words
        ):
            for text in (stdin, *arguments):
                self.code(text)


def _spellings(word: str) -> set[str]:
    """The word, and the path in `--file=x`, `-ox`, `@x`, `HEAD:x` or an unquoted `dir\\x`."""
    found = {word, word.strip(), word.partition("=")[2], word.rpartition("@")[2]}
    if word.startswith("-"):
        found = {word.partition("=")[2].removeprefix("@") or word[2:]}
    elif "://" not in word and word[1:2] != ":":
        found.add(word.rpartition(":")[2])
    if isinstance(word, Argument) and "\\" in word.source[1:]:
        found.add(word.source.strip("'\""))
    return {spelling for spelling in found if spelling and "\n" not in spelling}
