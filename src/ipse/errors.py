"""Every failure that ipse expects. A message is one line: the cause, then the way out."""


class IpseError(Exception):
    """The base of every error that ipse raises on purpose."""


class InputError(IpseError, ValueError):
    """An argument cannot be used as given."""


class PersonaError(InputError):
    """A persona cannot be found, read or accepted."""


class ModelError(IpseError):
    """A model could not be fetched, loaded or reached, or it refused the request."""


class ContextOverflowError(ModelError):
    """The request does not fit the model's context window."""


class TemporaryError(ModelError):
    """A fault that passes, such as a rate limit. The server may say in how many seconds."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class AnswerError(ModelError):
    """The model works, but this request got nothing that can be used.

    `tokens` is what it cost, if that is known, and `cut` says that it ran into its cap.
    """

    def __init__(self, message: str, tokens: int = 0, *, cut: bool = False) -> None:
        super().__init__(message)
        self.tokens = tokens
        self.cut = cut


class FilteredError(AnswerError):
    """The provider's filter stopped the request or its reply."""


class BudgetError(ModelError):
    """A daily budget of tokens is used up: one user's, or a job's for all of them."""

    def __init__(self, message: str, *, of_user: bool = False) -> None:
        super().__init__(message)
        self.of_user = of_user


class StoreError(IpseError):
    """The home could not be read or written."""
