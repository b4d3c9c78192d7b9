"""A request that is turned down."""

from typing import Any

from newszoo.errors import InputError


class Refusal(InputError):
    """Bad input with an HTTP status of its own. `details` are further fields of the answer."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status, self.details = status, details
