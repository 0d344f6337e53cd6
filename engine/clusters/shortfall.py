"""What is said when the data cannot give the number of clusters that was asked for."""

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.problems import Problem

TOO_FEW_ROWS = Problem("{k:,} clusters need {k:,} rows, but the data has {rows:,}. Lower k.")


def require_rows(features: Features, k: int) -> None:
    if k > len(features):
        raise TOO_FEW_ROWS.error(k=k, rows=len(features))


def shortfall_notice(k: int, distinct: int) -> str:
    rows = "1 distinct row" if distinct == 1 else f"{distinct:,} distinct rows"
    return f"The data has only {rows}, so {k:,} clusters cannot be formed. Equal rows share one."
