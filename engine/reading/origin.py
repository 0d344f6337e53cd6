"""Where a data set came from, so that a saved analysis can find it again or take it along."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """A file, a demo, or what was given from memory."""

    path: Path | None = None
    demo: str | None = None
    held: object = None

    @classmethod
    def of(cls, source: object) -> "Origin":
        if isinstance(source, os.PathLike) or (isinstance(source, str) and "\n" not in source):
            return cls(path=Path(source).expanduser().absolute())
        return cls(held=source)


def home() -> Path:
    """The folder of all stored data."""
    return Path(os.environ.get("CLUSTERDECK_HOME") or platformdirs.user_data_dir("clusterdeck"))
