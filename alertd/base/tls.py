"""Sets TLS up in the same way for every client."""

import ssl
from pathlib import Path

from alertd.base.errors import ConfigError


def verifying_context(ca_file: Path | str | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and those in `ca_file`."""
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConfigError(f"cannot use the ca_file {ca_file}: {cause}") from None
    return context
