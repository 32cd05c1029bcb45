"""Shell text to a tree, in one pass. Keywords such as `if` and `{` stay ordinary words."""

import re

from ipse.guard.limits import Unreadable, WorkLimit, deeper

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n)*")
_OPERATOR = re.compile(r"&&|\|\||\|&|[;|\n]|&(?!>)")
_REDIRECT = re.compile(r"[0-9]{0,9}(<<<|<<-|<<|&>>|&>|>>|>&|<&|>\||<>|[<>](?!\())")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>\\'\"`$}]+")
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*]")
_ESCAPE = r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U000[0-9a-fA-F]{5}|[0-7]{1,3}|(?s:.))"
_WORD_END = " \t\r\n;&|()<>"

KEYWORDS = {"{", "!", "if", "then", "elif", "else", "while", "until", "do"}


class WordPart:
    """A piece of a word: "text", a "variable" with its fallback, or a "$(", "<(" or ">(" body."""

    def __init__(self, kind: str, text: str = "", quoted: bool = False) -> None:
        self.kind, self.text, self.quoted = kind, text, quoted
        self.fallback: list[WordPart] = []
        self.body: list[Node] = []


class Word:
    def __init__(self, parts: list[WordPart], source: str) -> None:
        self.parts, self.source = parts, source


class Node:
    """One command or subshell, and the operator that follows it."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.redirects: list[tuple[str, Word]] = []
        self.subshell: list[Node] | None = None
        self.then = ";"


def parse(text: str, budget: WorkLimit, depth: int = 0) -> list[Node]:
    budget.spend(text.count("\\") // 10, len(text))
    return _Parser(text, budget).script(depth)


def unescape(text: str) -> str:
    """Decode backslashes as `$'...'` and `printf` do."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code if code in "\\'\"" else match[0])

    return re.sub(_ESCAPE, character, text) if "\\" in text else text


class _Parser:
    def __init__(self, text: str, budget: WorkLimit) -> None:
        self.text, self.budget, self.at = text, budget, 0
        self.documents: list[tuple[str, Word]] = []  # Here-documents whose line has not ended.

    def script(self, depth: int, inner: bool = False, arithmetic: bool = False) -> list[Node]:
        depth = deeper(depth)
        nodes = [Node()]
        open_cases = 0  # Inside `case`, a ")" ends a pattern and closes nothing.
        at_start = True
        while True:
            self.budget.spend()
            self._match(_BLANK)
            node = nodes[-1]
            if self.at == len(self.text):
                if inner or self.documents:
                    raise _unclosed("a bracket" if inner else "a here-document")
                return nodes
            if self._take(")"):
                if inner and not open_cases:
                    return nodes
                nodes.append(Node())
            elif self._take("("):
                nodes.append(Node())
                nodes[-1].subshell = self._brackets(depth, arithmetic)
            elif operator := self._match(_OPERATOR):
                if node.words or node.redirects or node.subshell:
                    node.then = operator[0]
                    nodes.append(Node())
                if operator[0] == "\n":
                    self._read_documents(depth)
            elif not arithmetic and self._take("#"):
                self.at = self._line_end()
            elif redirect := self._match(_REDIRECT):
                if not arithmetic:
                    self._redirect(node, redirect[1], depth)
                continue
            else:
                word = self._word(depth)
                node.words.append(word)
                if at_start and word.source in ("case", "esac"):
                    open_cases = max(0, open_cases + (1 if word.source == "case" else -1))
                at_start = at_start and word.source in KEYWORDS
                continue
            at_start = True

    def _brackets(self, depth: int, arithmetic: bool = False) -> list[Node]:
        # In `((1 << 2))` nothing is a here-document, which would hide the lines after it.
        return self.script(depth, True, arithmetic or self.text.startswith("(", self.at))

    def _redirect(self, node: Node, operator: str, depth: int) -> None:
        self._match(_BLANK)
        target = self._word(depth)
        node.redirects.append((operator, target))
        if operator in ("<<", "<<-"):
            self.documents.append((operator, target))

    def _read_documents(self, depth: int) -> None:
        """Replace each waiting delimiter by the lines that it ends."""
        waiting, self.documents = self.documents, []
        for operator, word in waiting:
            delimiter = "".join(part.text for part in word.parts)
            indent = r"\t*" if operator == "<<-" else ""
            self.budget.spend(20 + len(delimiter))
            last_line = re.compile(rf"^{indent}{re.escape(delimiter)}(?=\r?$|\))", re.MULTILINE)
            end = last_line.search(self.text, self.at)
            if end is None:
                raise _unclosed("a here-document")
            body, self.at = self.text[self.at : end.start()], end.end()
            if any(part.quoted for part in word.parts):
                word.parts = [WordPart("text", body, True)]
            else:
                word.parts = _Parser(body, self.budget)._quoted(depth, "")

    def _word(self, depth: int, in_braces: bool = False) -> Word:
        start = self.at
        parts: list[WordPart] = []
        while self.at < len(self.text):
            self.budget.spend()
            character = self.text[self.at]
            if plain := self._match(_PLAIN):
                parts.append(WordPart("text", plain[0]))
            elif self._take("<(") or self._take(">("):
                parts.append(WordPart(character + "("))
                parts[-1].body = self._brackets(depth)
            elif character in ("}" if in_braces else _WORD_END):
                break
            elif self._take("'"):
                parts.append(WordPart("text", self._until("'", escapes=False), True))
            elif self._take("$'"):
                parts.append(WordPart("text", unescape(self._until("'")), True))
            elif self._take('"') or self._take('$"'):
                parts += self._quoted(depth, '"')
            elif self._take("\\\n") or self._take("\\\r\n"):
                continue
            elif self._take("\\"):
                parts.append(WordPart("text", self.text[self.at : self.at + 1], True))
                self.at = min(self.at + 1, len(self.text))
            else:
                parts.append(self._expansion(depth, False))
        return Word(parts, self.text[start : self.at])

    def _quoted(self, depth: int, closer: str) -> list[WordPart]:
        """The inside of double quotes or, with no closer, a here-document."""
        parts = [WordPart("text", "", True)]
        plain = re.compile(rf"[^\\`${closer}]+")
        while not (self._take(closer) if closer else self.at == len(self.text)):
            self.budget.spend()
            if self.at == len(self.text):
                raise _unclosed("a quote")
            if run := self._match(plain):
                parts.append(WordPart("text", run[0], True))
            elif self._take("\\"):
                escaped = next((c for c in "\\`$\n" + closer if self._take(c)), "\\")
                parts.append(WordPart("text", escaped.strip("\n"), True))
            else:
                parts.append(self._expansion(depth, True))
        return parts

    def _expansion(self, depth: int, quoted: bool) -> WordPart:
        """What a `$` or a backtick begins; any other character stands for itself."""
        part = WordPart("$(", "", quoted)
        if self._take("$("):
            outer, self.documents = self.documents, []
            part.body = self._brackets(depth)
            self.documents = outer + self.documents
        elif self._take("`"):
            escapes = r'\\([\\`$"])' if quoted else r"\\([\\`$])"
            part.body = parse(re.sub(escapes, r"\1", self._until("`")), self.budget, depth)
        elif self._take("${"):
            name = self._match(_NAME)
            part = WordPart("variable", name[0] if name else "", quoted)
            if not any(self._take(sign) for sign in (":-", ":=", "-", "=")):
                part.fallback = [WordPart("text", "$" + part.text, True)]
            part.fallback += self._word(deeper(depth), in_braces=True).parts
            if not self._take("}"):
                raise _unclosed("a brace")
        else:
            character = self.text[self.at]
            self.at += 1
            name = self._match(_NAME) if character == "$" else None
            if name is None:
                return WordPart("text", character, quoted)
            part = WordPart("variable", name[0], quoted)
            part.fallback = [WordPart("text", "$" + part.text, True)]
        return part

    def _until(self, closer: str, escapes: bool = True) -> str:
        start = self.at
        while (end := self.text.find(closer, self.at)) >= 0:
            self.budget.spend()
            piece, self.at = self.text[self.at : end], end + 1
            if not escapes or (len(piece) - len(piece.rstrip("\\"))) % 2 == 0:
                return self.text[start:end]
        raise _unclosed("a quote")

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match


def _unclosed(what: str) -> Unreadable:
    return Unreadable(f"its command leaves {what} open; close it")
