"""What `ipse serve --gateway` names: a preset, or a TOML file of the gateway's arguments."""

import tomllib
from pathlib import Path
from typing import Any

from ipse.errors import InputError
from ipse.fidelity.gateway.evidence import read_text
from ipse.fidelity.gateway.gateway import Gateway, SoulLike
from ipse.fidelity.gateway.trust_level import PRESETS

_KEYS = (
    *("preset", "max_age_hours", "low_risk", "results", "trust"),
    *("reprobe_hours", "reanchor", "webhook"),
)


def read(named: str) -> dict[str, Any]:
    if named.lower() in PRESETS:
        return {"preset": named}
    path = Path(named).expanduser()
    if not path.exists():
        raise InputError(f"--gateway takes {', '.join(PRESETS)} or a file, not {named!r:.80}.")
    try:
        stated = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML ({error}); correct it.") from None
    if unknown := [key for key in stated if key not in _KEYS]:
        raise InputError(f"{path} has no setting {unknown[0]!r:.40}; use {', '.join(_KEYS)}.")
    # An empty file is more often a failed write than a wish for the laxer preset.
    if "preset" not in stated:
        raise InputError(f'{path} names no preset; add preset = "{next(iter(PRESETS))}".')
    if "results" in stated:
        stated["results"] = path.resolve().parent / Path(str(stated["results"])).expanduser()
    return stated


def for_proxy(soul: SoulLike, stated: dict[str, Any]) -> Gateway:
    """The proxy applies its own policy first, so this gateway has none."""
    options = {key: value for key, value in stated.items() if key != "results"}
    return Gateway(stated.get("results", soul), soul=soul, policy="none", **options)
