"""The errors that reach a user, each with a file, a cause and a remedy."""

from os import PathLike


class SkillmergeError(Exception):
    """Bad input or a failure. The command line prints it and exits with `exit_code`."""

    exit_code = 2

    def __init__(
        self, cause: str, *, path: str | PathLike[str] | None = None, remedy: str = ""
    ) -> None:
        self.cause = cause.rstrip(".")
        self.path = None if path is None else str(path)
        self.remedy = remedy
        super().__init__(f"{self.path}: {self.advice}" if self.path else self.advice)

    @property
    def advice(self) -> str:
        """The cause and the remedy, without the file."""
        return f"{self.cause}. {self.remedy}".strip()


class RefusedError(SkillmergeError):
    """A change that was asked for would do harm. Nothing was written."""

    exit_code = 1
