"""Adding ipse's hooks to a settings file, and taking them out, with all else left as it is."""

import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from ipse.agent.files import write_atomically
from ipse.errors import InputError, IpseError
from ipse.integrations.claude_code.hooks import EVENTS

Group = dict[str, Any]

DEFAULT_FILE = ".claude/settings.local.json"
_MAX_BYTES = 5_000_000
_GUARD = "ipse-guard"
# -P: the folder that Claude Code works in must not be able to supply modules.
_RUN = ["-P", "-m", "ipse", "hooks", "run"]
_TIMEOUT_SECONDS = 30


def install(file: Path, run_arguments: Sequence[str], policy: Path | None) -> None:
    """Register `ipse hooks run` with these arguments, and the guard, in place of earlier ones."""
    if policy and not policy.is_file():
        raise InputError(f"There is no policy file {policy}; give one, or leave --policy out.")
    guarding = _group(_guard_path(), ["--policy", str(policy.absolute())] if policy else [])
    groups = {event: _group(sys.executable, [*_RUN, *run_arguments]) for event in EVENTS}
    _rewrite(file, groups | {"PreToolUse": {"matcher": "*", **guarding}})


def remove(file: Path) -> bool:
    """Whether there was anything to take out."""
    return _rewrite(file, {})


def _rewrite(file: Path, ours: Mapping[str, Group]) -> bool:
    settings = _read(file)
    before = settings.get("hooks", {})
    after = {}
    for event in before | ours:
        groups = [kept for group in before.get(event, []) for kept in _without_ours(group)]
        groups += [ours[event]] if event in ours else []
        if groups or not before[event]:
            after[event] = groups
    if after == before:
        return False
    settings["hooks"] = after
    if not after:
        del settings["hooks"]
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    write_atomically(file, text.encode("utf-8", "backslashreplace"))
    return True


def _read(file: Path) -> dict[str, Any]:
    def broken(fault: str) -> InputError:
        return InputError(f"{file} {fault}; it is unchanged. Repair it, or use --settings FILE.")

    if not file.exists():
        return {}
    if not file.is_file() or file.stat().st_size > _MAX_BYTES:
        raise broken(f"is not a file of at most {_MAX_BYTES:,} bytes")
    try:
        settings = json.loads(file.read_bytes().strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise broken(f"is not valid JSON ({error})") from None
    if not isinstance(settings, dict):
        raise broken("does not hold a JSON object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(v, list) for v in hooks.values()):
        raise broken('has "hooks" that is not an object of lists')
    return settings


def _without_ours(group: Any) -> list[Any]:
    """The group less ipse's handlers, or nothing if those were all that it had."""
    match group:
        case {"hooks": list(handlers)} if handlers:
            others = [handler for handler in handlers if not _is_ours(handler)]
            return [group | {"hooks": others}] if others else []
    return [group]


def _is_ours(handler: Any) -> bool:
    match handler:
        case {"command": str(command), "args": list(args)}:
            # A Windows path is split at either kind of slash.
            return args[: len(_RUN)] == _RUN or PureWindowsPath(command).stem == _GUARD
    return False


def _group(command: str, args: list[str]) -> Group:
    handler = {"type": "command", "command": command, "args": args, "timeout": _TIMEOUT_SECONDS}
    return {"hooks": [handler]}


def _guard_path() -> str:
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts")]
    if found := shutil.which(_GUARD, path=os.pathsep.join(folders)):
        return found
    # Claude Code lets a call run when its hook is missing, so this must not pass quietly.
    raise IpseError(f"{_GUARD} is not in {folders[0]}; install ipse again in that environment.")
