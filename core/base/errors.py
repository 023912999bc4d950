"""The two ways in which a run ends early on purpose."""


class InputError(Exception):
    """Something that the user can put right. The message names the cause and the remedy, never a card."""


class CancelledError(Exception):
    """The user asked the run to stop."""
