"""Follows a command line as a shell would, running nothing, and lists what it would do."""

# pathlib takes too long to import.
# ruff: noqa: PTH112

import os
import posixpath

from ipse.guard import paths, programs
from ipse.guard.actions import Action, Argument
from ipse.guard.limits import WorkLimit, deeper
from ipse.guard.syntax import Node, Word, WordPart, parse

_UNKNOWN = "$(...)"
_PIPES = ("|", "|&")


class _Choices(str):
    """All the values of a loop variable, which stay separate words even inside quotes."""


class Shell:
    """The state of one shell. `directories` holds every place it may be in, likeliest first."""

    def __init__(self, directories: list[str], budget: WorkLimit, actions: list[Action]) -> None:
        self._directories = self._previous = directories
        self._if_cd_failed: list[str] = []
        self._budget, self._actions = budget, actions
        self._variables = {"HOME": paths.absolute("~", ""), "IFS": " "}

    def run(self, script: str, depth: int = 0, stdin: str = "") -> str:
        """Follow a command line, and return as much of its output as can be known."""
        return self._nodes(parse(script, self._budget, depth), depth, stdin)

    def run_words(self, words: list[str], depth: int = 0, stdin: str = "") -> str:
        self._budget.spend(1 + len(words), len(stdin))
        if "xargs" in map(programs.name, words[: programs.start(words)]):
            item, items = stdin.strip(), stdin.split()
            self._budget.spend(len(items), len(item) * sum(word.count("{}") for word in words))
            words = [word.replace("{}", item) for word in words] + items
        action = self._action()
        action.command(words, stdin)
        arguments = words[programs.start(words) + 1 :]
        if action.program in programs.PRINTERS:
            return programs.printed(action.program, arguments)
        if not action.program and stdin and "sudo" in words:  # As in `sudo -s`.
            return self._fork().run(stdin, deeper(depth))
        if action.program == "pwd":
            return self._directories[0]
        if action.program == "which" or words[:2] == ["command", "-v"]:
            return words[-1]
        if action.program in programs.INERT:
            return stdin
        # Any word may be a program: no list of wrappers is complete.
        for at, word in enumerate(words):
            program = "source" if word == action.program == "." else programs.name(word)
            if programs.runs_scripts(program, programs.name(word) == action.program):
                self._budget.spend(len(words) - at)
                scripts = programs.scripts(program, words[at + 1 :], stdin)
                shell = self if program == "eval" else self._fork()
                if program != "eval":
                    shell._take_parameters(scripts, words)
                outputs = [
                    shell.run(script, deeper(depth), "" if script is stdin else stdin)
                    for script in scripts
                ]
                if any(scripts) and program == action.program:
                    return "\n".join(outputs)
        return stdin

    def _take_parameters(self, scripts: list[str], words: list[str]) -> None:
        """In `sh -c SCRIPT a b`, the words after the script are `$0` and `$1`."""
        if scripts and scripts[0] in words:
            given = words[words.index(scripts[0]) + 1 :]
            self._variables |= {str(number): word for number, word in enumerate(given)}
            if given[1:]:
                self._variables |= dict.fromkeys("@*", " ".join(given[1:]))

    def _nodes(self, nodes: list[Node], depth: int, stdin: str) -> str:
        depth = deeper(depth)
        outputs: list[str] = []
        given = stdin
        for node in nodes:
            if not (node.words or node.redirects or node.subshell):
                continue
            output = self._node(node, depth, given)
            if self._if_cd_failed and node.then not in ("&&", *_PIPES):
                self._go(self._directories + self._if_cd_failed)
                self._if_cd_failed = []
            if node.words and node.words[0].source in ("}", "done", "fi") and node.then in _PIPES:
                output = "\n".join(outputs)
            self._budget.spend(characters=len(output))
            if node.then in _PIPES:
                given = output
            else:
                # A group that begins after a pipe hands the input on to its later commands.
                if not (node.words and node.words[0].source == "{"):
                    given = stdin
                outputs.append(output)
        return "\n".join(filter(None, outputs))

    def _node(self, node: Node, depth: int, stdin: str) -> str:
        inputs = [stdin]
        words = [each for word in node.words for each in self._expand(word, depth, inputs)]
        reads: list[str] = []
        writes: list[str] = []
        for operator, word in node.redirects:
            targets = self._expand(word, depth, inputs)
            if operator.startswith("<<"):
                inputs.append(" ".join(targets))
            elif not (operator.endswith("&") and word.source.strip("-0123456789") == ""):
                (writes if ">" in operator else reads).extend(targets)
        stdin = "\n".join(filter(None, inputs))
        files = self._action()
        files.touch(reads)
        files.touch(writes, changes=True)
        if node.subshell is not None:
            self.run_words(words, depth)
            return self._fork()._nodes(node.subshell, depth, stdin)
        self._assign(words)
        output = self.run_words(words, depth, stdin)
        self._move(words[programs.start(words) :], node.then)
        return output

    def _assign(self, words: list[str]) -> None:
        at = programs.start(words)
        if words[at : at + 1] == ["for"] and words[at + 2 : at + 3] == ["in"]:
            self._variables[words[at + 1]] = _Choices(" ".join(words[at + 3 :]))
        declares = at < len(words) and words[at] in programs.DECLARERS
        for word in words if declares else words[:at]:
            if programs.is_assignment(word):
                name, _, value = word.partition("=")
                self._variables[name] = value

    def _move(self, words: list[str], then: str) -> None:
        if not words or words[0] not in ("cd", "pushd", "popd"):
            return
        if words[0] == "popd" or words[1:] == ["-"]:
            after = self._previous
        else:
            target = (programs.operands(words[1:]) or ["~"])[0]
            after = [posixpath.normpath(paths.absolute(target, d)) for d in self._directories]
        self._previous = self._directories
        if then in ("&", *_PIPES):  # The `cd` ran in a subshell.
            return
        if not os.path.isdir(after[0]):
            self._if_cd_failed += self._directories
        self._go(after)

    def _go(self, directories: list[str]) -> None:
        self._budget.spend(characters=sum(map(len, directories)))
        places = list(dict.fromkeys(directories))
        self._directories = places if len(places) <= 8 else places[:4] + places[-4:]

    def _expand(self, word: Word, depth: int, inputs: list[str]) -> list[str]:
        """The words that one word becomes. What a `<(...)` prints is added to `inputs`."""
        fields: list[list[str]] = [[]]
        wild = False
        splits = not programs.is_assignment(word.source)
        for part in word.parts:
            value = self._value(part, depth, inputs)
            self._budget.spend(characters=len(value))
            spread = not part.quoted or part.text == "@" or isinstance(value, _Choices)
            wild = wild or (spread and paths.is_wild(value))
            if splits and spread and part.kind in ("variable", "$("):
                first, *rest = f"x{value}x".split()
                self._budget.spend(len(rest))
                pieces = [first[1:], *rest]
                pieces[-1] = pieces[-1][:-1]
                fields[-1].append(pieces[0])
                fields += [[piece] for piece in pieces[1:]]
            else:
                fields[-1].append(value)
        bare = "".join(part.text for part in word.parts if part.kind == "text" and not part.quoted)
        texts = [text for field in fields if (text := "".join(field))]
        if "{" in bare:
            texts = [each for text in texts for each in paths.alternatives(text, self._budget)]
        arguments: list[str] = []
        for text in texts:
            argument = Argument(text)
            argument.wild, argument.source = wild, word.source
            arguments.append(argument)
        # An empty word in quotes still takes a place, as the value of an option for one.
        return arguments or [""] * any(part.quoted for part in word.parts)

    def _value(self, part: WordPart, depth: int, inputs: list[str]) -> str:
        if part.kind == "text":
            return part.text
        if part.kind == "variable":
            fallback = "".join(self._value(each, deeper(depth), inputs) for each in part.fallback)
            if part.text == "PWD":
                return self._directories[0]
            return self._variables.get(part.text, fallback)
        output = self._fork()._nodes(part.body, depth, "")
        if part.kind == "$(":
            return output.rstrip("\n") or _UNKNOWN
        inputs.append(output)
        return "/dev/fd/63"

    def _fork(self) -> "Shell":
        self._budget.spend(1 + len(self._variables) // 50)
        child = Shell(self._directories, self._budget, self._actions)
        child._variables = dict(self._variables)
        return child

    def _action(self) -> Action:
        self._actions.append(Action(self._directories, self._budget))
        return self._actions[-1]
