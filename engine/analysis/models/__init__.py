"""The three ways in which a saved clustering places a row.

Each has entries, and a cluster for each entry. `locate` gives every row its entry, or -1 where
none takes it, and how far from that entry it lies.
"""

from typing import Annotated

from pydantic import Field

from clusterdeck.engine.analysis.models.centers import Centers
from clusterdeck.engine.analysis.models.components import Components
from clusterdeck.engine.analysis.models.rows import StoredRows

__all__ = ["Centers", "Components", "Model", "StoredRows"]

Model = Annotated[Centers | Components | StoredRows, Field(discriminator="kind")]
