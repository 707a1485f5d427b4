"""Errors whose message is written for the user."""


class TrialcastError(Exception):
    """Something could not be done, and the message says why."""


class InputError(TrialcastError, ValueError):
    """A file, field or setting is at fault. Trying again will not help."""


class NotFoundError(TrialcastError, LookupError):
    """A named thing, such as a model version, does not exist."""


class UnavailableError(TrialcastError):
    """A server could not be reached. Trying again later may help."""


class UnauthenticatedError(TrialcastError):
    """A gateway asks for a token, and got none that it knows."""
