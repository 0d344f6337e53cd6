"""Bit counting for the miners."""

from typing import Any

import numpy as np

from clusterdeck.engine.running.compiling import kernel


@kernel()
def ones(word: Any) -> Any:
    """The set bits of a uint64. LLVM turns this idiom into the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
