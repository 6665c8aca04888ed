"""The error that users can mend themselves."""


class InputError(Exception):
    """Bad input. The message names the place, the cause and the remedy; exit status 2."""
