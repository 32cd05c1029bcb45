"""The guard's policy that a setting or an argument names."""

import os

from ipse.errors import InputError
from ipse.guard.policy import Policy, PolicyError, load


def named_policy(name: str | os.PathLike[str] | None) -> Policy | None:
    """The policy in that file, the default one for None, or no policy for "none"."""
    try:
        return None if name == "none" else load(None if name is None else str(name))
    except PolicyError as error:
        raise InputError(str(error)) from error
