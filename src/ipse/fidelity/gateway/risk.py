"""The default for which tools are low-risk: those whose names say that they only read."""

import re

_READS = {"read", "view", "get", "list", "ls", "search", "find", "grep", "glob", "lookup"}
_READS |= {"describe", "show", "count", "stat", "recall"}
# Any of these may mean a second action (get_or_create), or that what is read is a secret.
_DOUBTFUL = {"and", "or", "then", "write", "edit", "create", "update", "delete", "remove", "set"}
_DOUBTFUL |= {"replace", "send", "post", "run", "exec", "execute", "move", "pay", "buy", "modify"}
_DOUBTFUL |= {"secret", "secrets", "password", "passwords", "token", "tokens", "key", "keys"}
_DOUBTFUL |= {"credential", "credentials"}
_PLAIN = re.compile(r"[A-Za-z0-9_.-]{1,128}")


def only_reads(tool: str) -> bool:
    if not _PLAIN.fullmatch(tool):
        return False
    own = tool.split("__", 2)[-1] if tool.startswith("mcp__") else tool
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", own)]
    is_search = words in (["web", "search"], ["file", "search"])
    return is_search or bool(words and words[0] in _READS and _DOUBTFUL.isdisjoint(words))
