"""The error that the command line reports for any stage, without having to import that stage."""


class JobError(Exception):
    """The job cannot be done. The message is a sentence for the user."""
