"""What well-known programs do with their words. Any other may run or change all that it names."""

import re
from itertools import pairwise

from ipse.guard.syntax import KEYWORDS, unescape


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


PRINTERS = _set("echo printf")
_SEARCHERS = _set("grep egrep fgrep rg ag")
# These never run their words, so `man git push --force` is no push.
INERT = PRINTERS | _SEARCHERS | _set("man which whereis type help cat ls head tail wc")
_READERS = INERT | _set(
    """less more bat stat file diff cmp du df tree test [ [[ cd pushd jq cut nl od strings readlink
    realpath basename dirname md5sum sha1sum sha256sum shasum lsblk blkid smartctl for source .
    ipse-guard mypy pytest get-content"""
)
_REMOVERS = _set("rm rmdir mv shred trash chmod chown chgrp rd del remove-item")
_COPIERS = _set("cp install rsync scp ln")
INTERPRETERS = _set("python node perl ruby php deno bun awk gawk sed")
PATCHERS = _set("patch apply_patch applypatch git")
DECLARERS = _set("export local declare readonly typeset")

_SHELLS = _set("sh bash zsh dash ksh ash fish csh tcsh pwsh powershell cmd su runuser source")
_TAKES_SCRIPT = _SHELLS | _set("flock script sg npx nix-shell")
_JOINERS = _set("eval watch ssh parallel trap alias")
# As arguments these are seldom programs: `npm run watch`, `train.py eval`.
_EVERYDAY_WORDS = _set("eval watch parallel trap alias source script cmd")
_WRAPPERS = _set(
    """sudo doas env nohup time timeout nice ionice xargs command builtin exec stdbuf setsid
    busybox"""
)
# Options of the wrappers and of ssh whose value is the next word.
_VALUED = _set("-a -u -g -n -s -k -C -I -P -L -p -i -o -l --user --signal")
_GIT_READS = _set("add diff log show status blame grep commit ls-files check-ignore")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")


def name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].casefold().removesuffix(".exe")


def is_assignment(word: str) -> bool:
    return _ASSIGNMENT.match(word) is not None


def start(words: list[str]) -> int:
    """The index of the program's name, after keywords, assignments and wrappers."""
    at, wrapper = 0, ""
    while at < len(words):
        word = words[at]
        if name(word) in _WRAPPERS:
            wrapper = name(word)
        elif wrapper and (word.startswith("-") or word[:1].isdigit()):
            is_switch = word in ("-i", "-p") or (wrapper == "sudo" and word in ("-n", "-s", "-k"))
            at += word in _VALUED and not is_switch
        elif word not in KEYWORDS and not is_assignment(word):
            break
        at += 1
    return min(at, len(words))


def operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def short_flags(words: list[str]) -> set[str]:
    flags = (word[1:] for word in words if word[:1] == "-" and word[1:].isalnum())
    return set("".join(flags))


def printed(program: str, arguments: list[str]) -> str:
    """What `echo` or `printf` writes, near enough."""
    at = next((i for i, word in enumerate(arguments) if word not in ("-n", "-e", "-ne", "--")), 0)
    words = arguments[at:]
    if program == "printf" and words and "%" in words[0]:
        first, *gaps = re.split("%[sbq]", words[0])
        filled = "".join(word + gap for word, gap in zip(words[1:], gaps, strict=False))
        return unescape(first + filled + "\n".join(words[1 + len(gaps) :]))
    text = " ".join(words)
    return unescape(text) if at or program == "printf" else text


def runs_scripts(program: str, is_first: bool) -> bool:
    if program in _EVERYDAY_WORDS and not is_first:
        return False
    return program in _TAKES_SCRIPT or program in _JOINERS or program == "env"


def scripts(program: str, arguments: list[str], stdin: str) -> list[str]:
    """The shell text that a program of `runs_scripts` runs."""
    if program == "alias":
        return [word.partition("=")[2] for word in arguments]
    if program in _JOINERS:
        at = 0
        while at < len(arguments) and arguments[at].startswith("-"):
            at += 2 if arguments[at] in _VALUED else 1
        script = " ".join(arguments[at + (program == "ssh") :])
        return [script or stdin]
    for at, word in enumerate(arguments):
        flag, equals, value = word.partition("=")
        if program == "env":
            if word.startswith(("-S", "--split-string")):
                return [" ".join([value if word[1] == "-" else word[2:], *arguments[at + 1 :]])]
        elif flag.lower() in ("--command", "-command", "--run", "/c", "/k"):
            return [value if equals else " ".join(arguments[at + 1 :])]
        elif "c" in short_flags([word]):
            return _shell_operands(arguments[at + 1 :])[:1]
    files = [word for word in _shell_operands(arguments) if not word.startswith("/dev/")]
    reads_stdin = not files or "s" in short_flags(arguments) or program == "su"
    return [stdin] if program in _SHELLS and reads_stdin else []


def _shell_operands(arguments: list[str]) -> list[str]:
    """Leaves out options, and their values as in `-eo pipefail`."""
    return [
        word
        for before, word in pairwise(["", *arguments])
        if not word.startswith(("-", "+"))
        and not (before.startswith(("-", "+")) and before[-1] in "oO")
    ]


def mentioned(program: str, arguments: list[str]) -> list[str]:
    """The arguments that may be paths: not printed text, a search pattern or a commit message."""
    if program in PRINTERS:
        return []
    if program in _SEARCHERS and not any(
        word.startswith(("--file", "--regexp")) or short_flags([word]) & {"e", "f"}
        for word in arguments
    ):
        pattern = operands(arguments)[:1]
        at = arguments.index(pattern[0]) if pattern else len(arguments)
        arguments = arguments[:at] + arguments[at + 1 :]
    texts = {"--exclude"}
    if program in ("git", "gh"):
        texts |= {"-m", "-am", "--message", "--title", "--body"}
    return _without_values(arguments, texts)


def _without_values(arguments: list[str], options: set[str]) -> list[str]:
    return [
        word
        for before, word in pairwise(["", *arguments])
        if before not in options and word.partition("=")[0] not in options
    ]


def changed(program: str, arguments: list[str]) -> list[str]:
    """Those of the `mentioned` arguments that the program may change."""
    files = operands(arguments)
    if program in _READERS:
        return []
    if program == "dd":
        return [word for word in arguments if word.startswith("of=")]
    if program == "git" and _git_verb(arguments) in _GIT_READS:
        return [word for word in arguments if word.startswith("--output")]
    if program in ("sed", "awk") and not any(
        word.startswith(("-i", "--in-place")) or "i" in short_flags([word]) for word in arguments
    ):
        return []
    if program == "find":
        is_whole = _find_changes(arguments) and _find_names(arguments) == ["*"]
        return arguments if is_whole or "-fprint" in arguments else []
    if program in _COPIERS or program == "mv":
        options = [word for word in arguments if word.startswith("--target-directory")]
        if options or "t" in short_flags(arguments):
            folders = [word.partition("=")[2] for word in options if "=" in word] or files[:1]
            return arguments + [f"{to}/{name(file)}" for to in folders[:1] for file in files]
        inside = [f"{files[-1]}/{name(file)}" for file in files[:-1]]
        # A link is another way to write to its source.
        return inside + (files if program in ("mv", "ln") else files[-1:])
    return _without_values(arguments, {"--policy"})


def swept(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The folders whose contents the program changes too, and globs on the names it picks there."""
    files = operands(arguments)
    if program == "find" and _find_changes(arguments):
        end = next(at for at, word in enumerate(arguments) if word[:1] == "-" and len(word) > 2)
        return operands(arguments[:end]) or ["."], _find_names(arguments)
    if program == "mv" and "t" not in short_flags(arguments):
        return files[:-1], ["*"]
    if program in _REMOVERS or (program == "git" and _git_verb(arguments) == "rm"):
        return files, ["*"]
    return [], []


def _git_verb(arguments: list[str]) -> str:
    return next(iter(operands(_without_values(arguments, {"-C", "-c"}))), "")


def _find_changes(arguments: list[str]) -> bool:
    return "-delete" in arguments or any(
        word in ("-exec", "-execdir", "-ok") and name(after) not in _READERS
        for word, after in pairwise(arguments)
    )


def _find_names(arguments: list[str]) -> list[str]:
    tests = ("-name", "-iname", "-path")
    names = [name(after) for word, after in pairwise(arguments) if word in tests]
    return names or ([] if "-empty" in arguments else ["*"])
