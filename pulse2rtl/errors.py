"""The failures that a user can act on. The command line prints them without a traceback."""


class InputError(ValueError):
    """A file, option or model cannot be used; the message names the place and the remedy. Exit status 2."""


class CheckError(RuntimeError):
    """A check on a design or a core failed. Exit status 1."""


class ToolError(RuntimeError):
    """A simulator, compiler or synthesiser is missing or failed. Exit status 1."""
