"""A database's url, taken apart."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.secrets import Secrets
from qsync_tui.wording.sentences.database_sentences import Sql

# The password reaches to the last @, so that it needn't be escaped.
_URL = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^:/@]*)(?::(?P<password>.*))?@)?(?P<host>\[[^]]*]|[^:/?]*)(?::(?P<port>[^/?]*))?"
    r"(?:/(?P<name>[^?]*))?(?:\?(?P<options>.*))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str
    password: str = field(repr=False)
    host: str
    port: int | None
    name: str
    options: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{f':{self.port}' if self.port else ''}/{self.name}"


def address_of(url: str, folder: Path, secrets: Secrets, schemes: Collection[str]) -> Address:
    """Split before its variables are filled in, so that a password may hold any character."""
    found = _URL.fullmatch(url if "://" in url else secrets.expand(url))
    parts = {
        name: secrets.expand(text if name == "options" else unquote(text), secret=name == "password")
        for name, text in (found.groupdict("") if found else {}).items()
    }
    scheme = parts.get("scheme", "").lower()
    scheme = {"postgres": "postgresql", "mariadb": "mysql"}.get(scheme, scheme)
    if scheme not in schemes or not re.fullmatch(r"[0-9]{0,5}", parts["port"]):
        raise UsageError(Sql.bad_url())
    options = dict(parse_qsl(parts["options"]))
    for secret in (parts["password"], options.get("password", "")):
        secrets.mask.add(secret)
    name = str(folder / parts["name"]) if scheme == "sqlite" else parts["name"]
    port = int(parts["port"]) if parts["port"] else None
    return Address(scheme, parts["user"], parts["password"], parts["host"].strip("[]"), port, name, options)
