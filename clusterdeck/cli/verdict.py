"""`clusterdeck verdict`: are the clusters real?"""

import json
import textwrap

from clusterdeck.cli.description import print_notices
from clusterdeck.engine.trust.verdict import Verdict

_LISTED, _WIDTH = 30, 96


def print_verdict(found: Verdict, as_json: bool) -> None:
    if as_json:
        print(json.dumps(found.describe(), indent=2))
        return
    print(found.title)
    for reason in found.reasons:
        print(textwrap.fill(reason, _WIDTH, initial_indent="- ", subsequent_indent="  "))
    table = found.to_frame()
    if len(table):
        print(f"\n{table[:_LISTED].to_string(index=False, float_format='{:.2f}'.format)}")
    if len(table) > _LISTED:
        print(f"and {len(table) - _LISTED:,} smaller clusters")
    print_notices(found.notices)
