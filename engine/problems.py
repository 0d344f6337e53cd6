"""Named input problems, each with a message that gives the cause and the way out."""

from dataclasses import dataclass


class InputError(ValueError):
    """The data or a parameter cannot be used. The message says why, and what to do."""

    def __init__(self, message: str, problem: "Problem | None" = None) -> None:
        super().__init__(message)
        self.problem = problem


@dataclass(frozen=True, slots=True)
class Problem:
    """One kind of bad input. Tests assert on `InputError.problem`, not on the wording."""

    template: str

    def error(self, **values: object) -> InputError:
        return InputError(self.template.format(**values), self)
