"""The one exception that reaches users, as a message with no traceback."""


class GateError(Exception):
    """The gate cannot give an answer. The text names the cause and the remedy."""
