"""Bad usage or input, which ends a command with a message and exit status 2."""


class UsageError(Exception):
    pass
