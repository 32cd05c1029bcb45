"""`ipse-guard`, the PreToolUse hook.

The harness lets a call run on every exit code but 2, so every failure here must end in 2. That is
why even the imports happen inside the handler.
"""

import os
import sys

_DENY = 2
_USAGE = "usage: ipse-guard [--policy FILE], with one PreToolUse event as JSON on standard input"


def main() -> int:
    try:
        reason = _denial(sys.argv[1:])
    except BaseException as error:  # noqa: BLE001 - an interrupt must not let the call run either
        reason = f"The guard could not check this call, so it is denied: {_describe(error)}"
    if reason is None:
        return 0
    try:
        # Unbuffered: a flush that fails at exit would change the exit code.
        os.write(2, f"{reason}\n".encode(errors="replace"))
    except OSError:
        return _DENY
    return _DENY


def _denial(flags: list[str]) -> str | None:
    from ipse.guard.call import decode
    from ipse.guard.limits import MAX_CHARACTERS
    from ipse.guard.policy import load

    policy = load(_policy_file(flags))
    if sys.stdin.isatty():
        raise ValueError(_USAGE)
    data = sys.stdin.buffer.read(MAX_CHARACTERS + 1)
    if len(data) > MAX_CHARACTERS:
        raise ValueError(f"the event is over {MAX_CHARACTERS:,} bytes; split the call")
    match decode(data):
        case {"tool_name": str(tool), "tool_input": dict() as arguments, **rest} if tool:
            cwd = rest.get("cwd")
            if cwd is None or isinstance(cwd, str):
                return policy.denial(tool, arguments, cwd)
    raise ValueError("the event needs a tool_name and an object as tool_input; a cwd must be text")


def _policy_file(flags: list[str]) -> str | None:
    match flags:
        case []:
            return None
        case ["--policy", file]:
            return file
        case [flag] if flag.startswith("--policy="):
            return flag.partition("=")[2]
    raise ValueError(_USAGE)


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, ValueError) else repr(error)
