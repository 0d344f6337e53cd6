"""The parts of the `load` suite: a class of visitors, for clusterdeck and for plain Dash."""
