"""What a method adds to the Journeys page, in a file of its name.

| Name | Holds |
|---|---|
| `PICTURES` | its own views of the main card, of which the first is the default |
| `EVENTS` | its parameters that name one event, which is then picked from a list |
| `steps_of(spelling)` | the steps to follow for a clicked row, or None; see `picking.steps_of` |
"""
