"""Whom the clients of the stores trust."""

import ssl

from trialcast.errors import InputError
from trialcast.settings import Settings


def trust(settings: Settings) -> ssl.SSLContext:
    """Checks a server's name and chain against the system's authorities and the operator's."""
    context = ssl.create_default_context()
    if settings.stores_ca_file:
        try:
            context.load_verify_locations(settings.stores_ca_file)
        except OSError as error:
            raise InputError(f"TRIALCAST_STORES_CA_FILE: {error.strerror}") from None
    return context
