"""waitress keeps a long body in a temporary file, and hangs up without a word if that fails."""

import contextlib
import io
import os
from typing import IO, Any

from flask import request
from waitress.buffers import OverflowableBuffer

from clusterdeck.web.door.refusals import RefusedError

NO_ROOM = (
    "The server could not take this in: {reason}. What was stored before is unchanged. Try again "
    "once there is room for its temporary files."
)


class _Lost(io.BytesIO):
    def __init__(self, refusal: RefusedError) -> None:
        super().__init__()
        self.refusal = refusal


class Spool(OverflowableBuffer):
    """Once it is refused it lets the rest of the body pass, so that the app can answer."""

    _lost: _Lost | None = None

    def refuse(self, status: int, message: str) -> None:
        self._lost = _Lost(RefusedError(status, message))
        self.close()

    def append(self, s: bytes) -> None:
        if self._lost is not None:
            return
        try:
            super().append(s)
        except OSError as error:
            self.refuse(507, NO_ROOM.format(reason=os.strerror(error.errno or 0).lower()))

    def getfile(self) -> IO[Any]:  # type: ignore[override]
        return super().getfile() if self._lost is None else self._lost

    def close(self) -> None:
        # Closing writes what is still buffered.
        with contextlib.suppress(OSError):
            super().close()


def check_spooled() -> None:
    if isinstance(body := request.environ.get("wsgi.input"), _Lost):
        raise body.refusal
