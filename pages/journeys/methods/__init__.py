"""What a method adds to the Journeys page, in a file of its name.

| Name | Holds |
|---|---|
| `PICTURES` | its own views of the main card, of which the first is the default |
| `EVENTS` | its parameters that name one event, which is then picked from a list |
| `SORT` | the measure that its table starts by, with a minus for the highest first |
| `controls(scene)` | by parameter, a control to show in place of the usual one, or None for none |
| `cases(scene)` | the cases as its patterns are sought in them, under their own numbers |
| `groups(scene)` | the two groups of a funnel, where the user compares none |
| `holders(scene, row)` | the cases that hold a pattern which has no funnel |
| `detail(scene, row)` | what to show of such a pattern in place of its cases |
| `LACKS` | the names of the usual pictures that do not suit it |
| `adjusted(view)` | the view with its parameters spelled as its controls can show them |
"""
