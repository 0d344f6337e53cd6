"""A part of a drawing as JSON: figures, Dash components, arrays and plain values."""

from typing import Any

from plotly.io.json import to_json_plotly
from plotly.utils import PlotlyJSONEncoder
from pydantic import TypeAdapter

_ANY = TypeAdapter[Any](Any)


def part_json(value: object) -> str:
    """pydantic writes numbers many times faster than plotly, but not NaT or broken Unicode."""
    try:
        return _ANY.dump_json(value, fallback=PlotlyJSONEncoder().default).decode()
    except ValueError:
        return str(to_json_plotly(value, engine="json"))
