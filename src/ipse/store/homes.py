"""Where a home is: a folder, or a PostgreSQL database whose password is never shown."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from ipse.errors import InputError

# An @ anywhere else means that a password holds a raw @ or /, and the rest of it would be read,
# and then reported, as a host or a database.
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/]*))?@)?"
    r"(?P<hosts>(?:\[[^]@/]*\]|[^][:@/?,]*)(?::\d*)?(?:,(?:\[[^]@/]*\]|[^][:@/?,]*)(?::\d*)?)*)"
    r"(?P<database>/[^@?]*)?(?:\?(?P<query>[^@]*))?",
    re.IGNORECASE,
)
_MEANT_AS_URL = re.compile(r"://|^postgres(?:ql)?:|\bpassword\s*=", re.IGNORECASE)
_SECRETS = ("password", "sslpassword", "oauth_client_secret")
BAD_URL = (
    "A home is a folder, or a URL such as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any"
    " @, / or % in its parts written as %40, %2F or %25."
)


@dataclass(frozen=True)
class PostgresHome:
    """A PostgreSQL home. As text it is its URL less the password."""

    url: str = field(repr=False)
    public_url: str

    def __str__(self) -> str:
        return self.public_url


Location = Path | PostgresHome


def locate(home: str | os.PathLike[str] | None) -> Location:
    """The home given, else IPSE_HOME, else the platform's data folder."""
    chosen = os.fspath(home) if home is not None else os.environ.get("IPSE_HOME")
    if not chosen:
        from platformdirs import user_data_path

        return user_data_path("ipse", appauthor=False)
    if _MEANT_AS_URL.search(chosen):
        return _server(chosen.strip())
    return Path(chosen).expanduser().absolute()


def _server(url: str) -> PostgresHome:
    parts = _URL.fullmatch(url)
    if not parts or not url.isprintable():
        raise InputError(BAD_URL)
    given = (parts["query"] or "").split("&")
    options = [each for each in given if unquote(each.partition("=")[0]).lower() not in _SECRETS]
    user, query = f"{parts['user']}@" if parts["user"] else "", "&".join(options)
    public = f"postgresql://{user}{parts['hosts']}{parts['database'] or ''}"
    return PostgresHome(f"postgresql://{url.partition('://')[2]}", public + (query and f"?{query}"))
