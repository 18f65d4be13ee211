"""The errors that Handful raises on purpose."""


class HandfulError(Exception):
    """Something the user can act on. The message is a plain sentence that says what to do."""


class Cancelled(Exception):
    """The job was cancelled, and nothing was changed."""
