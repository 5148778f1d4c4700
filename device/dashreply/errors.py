"""The exceptions that dashreply raises deliberately. No error message contains a user's text."""


class DashreplyError(Exception):
    """The base class of dashreply's exceptions."""


class InputError(DashreplyError):
    """An argument or an input file is invalid, or exceeds a limit."""


class BundleError(DashreplyError):
    """A bundle or a model directory is missing, corrupt or from a newer release."""
