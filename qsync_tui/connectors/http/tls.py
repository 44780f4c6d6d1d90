"""A connection's TLS: whom it trusts, how it names itself, and how old a server it takes."""

import ssl
import warnings
from dataclasses import dataclass, field

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.sentences.connection_sentences import Link

_LEGACY_SERVER_CONNECT = 0x4  # OpenSSL's option, which Python names only from 3.12 on


@dataclass(frozen=True)
class Tls:
    ca: str | None = None
    certificate: str | None = None
    key: str | None = None
    password: str = field(default="", repr=False)
    old: bool = False

    def context(self) -> ssl.SSLContext | None:
        """None where the defaults serve."""
        if self == Tls():
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except OSError as error:
            raise UsageError(Link.bad_ca(self.ca, error.strerror)) from None
        if self.ca or self.old:
            # From Python 3.13 on, this flag refuses a CA that a plain `openssl req -x509` made.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.old:
            _allow_old_servers(context)
        if self.certificate:
            try:
                # With no password at all, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(self.certificate, self.key, lambda: self.password)
            except OSError as error:
                raise UsageError(Link.bad_certificate(self.certificate, error.strerror)) from None
        return context


def _allow_old_servers(context: ssl.SSLContext) -> None:
    """The server's certificate and name are still checked."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        context.minimum_version = ssl.TLSVersion.TLSv1
    context.set_ciphers("DEFAULT:!aNULL:!eNULL:@SECLEVEL=0")
    context.options |= _LEGACY_SERVER_CONNECT
