"""Finds the commands and the paths in the arguments of any client's tool."""

# pathlib takes too long to import.
# ruff: noqa: PTH109, PTH117

import json
import os
import re

from ipse.guard import paths
from ipse.guard.actions import Action
from ipse.guard.limits import MAX_DEPTH, Unreadable, WorkLimit, deeper
from ipse.guard.shell import Shell

# Keys are compared in lower case, without "_" and "-".
_COMMAND_KEYS = {"command", "commands", "cmd", "cmds", "script", "commandline", "cmdline", "argv"}
_COMMAND_KEYS |= {"shellcommand", "bashcommand"}
_SHELL_KEYS = {"input", "code", "chars", "text", "args", "arguments"}  # In a shell tool only.
_DIRECTORY_KEYS = {"cwd", "workdir", "workingdir", "workingdirectory", "directory", "dir"}
_CONTENT_KEYS = {"content", "contents", "filetext", "inserttext", "newsource", "description"}
_CONTENT_KEYS |= {age + kind for age in ("old", "new") for kind in ("str", "string", "text")}

# Words in the name of a tool.
_SHELLS = {"bash", "sh", "shell", "terminal", "exec", "command", "cmd", "powershell", "stdin"}
_READS = {"read", "view", "grep", "glob", "ls", "list", "search", "find", "get", "cat", "stat"}
_REMOVES = {"delete", "remove", "rm", "move", "rename"}
_WRITES = _REMOVES | {"write", "edit", "replace", "create", "update", "patch", "set", "save"}


def decode(text: str | bytes) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise Unreadable(f"it is nested over {MAX_DEPTH} levels deep; flatten it") from None
    except ValueError as error:
        raise Unreadable(f"it is not valid JSON ({error})") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) < len(pairs):  # The client might take the other value.
        raise ValueError("a key is repeated")
    return table


def actions(tool: str, arguments: object, cwd: str | None) -> list[Action]:
    """Everything that the call may do. Raises `Unreadable`."""
    reader = _Reader(tool)
    directory = paths.absolute(cwd or ".", "" if cwd and os.path.isabs(cwd) else os.getcwd())
    depth = 0
    while isinstance(arguments, str) and re.match(r'\s*(\{|\[\s*[\[{"]|")', arguments):
        WorkLimit().spend(characters=len(arguments))
        depth = deeper(depth)
        arguments = decode(arguments)
    if isinstance(arguments, str):
        reader.free_text(arguments, directory)
    else:
        reader.value("args", arguments, directory, 0, reader.changes)
    return reader.found


class _Reader:
    def __init__(self, tool: str) -> None:
        words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool)}
        self._is_shell = bool(words & _SHELLS)
        self._is_patch = "patch" in words
        self._is_search = bool(words & {"grep"})
        self._removes = bool(words & _REMOVES)
        self.changes = bool(words & _WRITES) or not words & _READS
        self.budget = WorkLimit()
        self.found: list[Action] = []

    def free_text(self, text: str, directory: str) -> None:
        if self._is_shell:
            self._shell(directory).run(text)
            return
        self.budget.spend(characters=len(text))
        action = self._action(directory)
        if action.patch(text):
            return
        action.touch([text], self.changes)
        if self._removes:
            action.sweep([text], ["*"])
        action.code(text)
        try:
            self._shell(directory).run(text)
        except Unreadable:
            # Prose and other languages need not be valid shell. A spent budget raises again.
            self.budget.spend()
            for line in text.splitlines():
                self._shell(directory).run_words([word.strip("'\"`();") for word in line.split()])

    def value(self, key: str, value: object, directory: str, depth: int, changes: bool) -> None:
        self.budget.spend()
        runs = key in _COMMAND_KEYS or (self._is_shell and key in _SHELL_KEYS)
        if isinstance(value, dict):
            self._table(value, directory, deeper(depth), changes)
        elif isinstance(value, list | tuple):
            if runs and not any(isinstance(item, dict | list | tuple) for item in value):
                self._argv([str(item) for item in value], directory, key.endswith("s"))
                return
            for item in value:
                self.value(key, item, directory, deeper(depth), changes)
        elif isinstance(value, str):
            if runs and not self._is_patch:
                self._shell(directory).run(value)
            else:
                self._text(key, value, directory, changes)
        elif value is not None and not isinstance(value, int | float):
            raise Unreadable(f"it holds a {type(value).__name__}, which is not JSON")
        elif value is not None and self._is_shell and key in _COMMAND_KEYS:
            raise Unreadable("its command is neither text nor a list of words")

    def _table(
        self, table: dict[object, object], directory: str, depth: int, changes: bool
    ) -> None:
        self.budget.spend(len(table))
        items = [(re.sub("[-_]", "", str(key).lower()), value) for key, value in table.items()]
        inside = directory
        extra: list[object] = []
        for key, value in items:
            if key in _DIRECTORY_KEYS and isinstance(value, str):
                inside = paths.absolute(value, directory)
            elif key in ("args", "arguments") and isinstance(value, list):
                extra = value
            elif key == "command" and value == "view":  # Anthropic's text editor.
                changes = False
        for key, value in items:
            if key in _COMMAND_KEYS and isinstance(value, str) and extra:
                self._argv([*value.split(), *map(str, extra)], inside, False)
            self.value(key, value, directory if key in _DIRECTORY_KEYS else inside, depth, changes)
        # Some tools take a table from path to content.
        keys = [key for key in table if isinstance(key, str) and ("/" in key or "." in key)]
        self._action(inside).touch(keys, changes)

    def _argv(self, words: list[str], directory: str, may_be_lines: bool) -> None:
        self.budget.spend(characters=sum(map(len, words)))
        self._shell(directory).run_words(words)
        if words and (may_be_lines or " " in words[0]):
            self._shell(directory).run("\n".join(words))
        elif not {"&&", "||", ";", "|", ">", ">>"}.isdisjoint(words):  # The client may join them.
            self._shell(directory).run(" ".join(words))

    def _text(self, key: str, text: str, directory: str, changes: bool) -> None:
        self.budget.spend(characters=len(text))
        is_content = key in _CONTENT_KEYS and not self._is_patch
        if is_content or (self._is_search and key == "pattern"):
            return
        action = self._action(directory)
        if not action.patch(text):
            changes = changes and key not in _DIRECTORY_KEYS
            action.touch([text], changes)
            if changes and self._removes and "dest" not in key:
                action.sweep([text], ["*"])
        if key == "code":
            action.code(text)

    def _shell(self, directory: str) -> Shell:
        return Shell([directory], self.budget, self.found)

    def _action(self, directory: str) -> Action:
        self.found.append(Action([directory], self.budget))
        return self.found[-1]
