"""Sequential rules on the Journeys page."""

from clusterdeck.pages.journeys.next_step import NEXT

PICTURES = (NEXT,)
SORT = "-lift"
