"""A command is the module of its name, with `declare` for its flags and `execute`.

Only the one that is asked for is imported, so that `--help` does not wait for pandas.
"""

COMMANDS = {
    "serve": "open the dashboard (the default command)",
    "stored": "list the room that each visitor of the dashboard takes, or remove their data",
    "inspect": "show how a file is read",
    "run": "run one method",
    "sweep": "run one method at many settings, given as 2:20, 0.1:1:0.05 or 3,5,8",
    "stable": "list the stretches of one parameter in which the result holds",
    "flow": "list which groups split and merge along one parameter",
    "compare": "compare a result with that of another setting, method or scaling",
    "verdict": "say whether a clustering's groups are real: strong, weak or none",
    "segments": "say who is in each group: names, profiles, rules and SQL",
    "explain": "say what sets some rows apart from the others",
    "assign": "label new rows with the groups of a saved analysis",
    "replay": "compute a saved analysis again, and say whether it comes out the same",
    "recommend": "suggest additions to a basket, or test how often they are right",
    "features": "give a row for each basket or case, and a column for each pattern",
    "spmf": "give patterns in SPMF's output format",
    "journeys": "give the flows, transitions or states of cases, or a pattern's funnel or cases",
}
