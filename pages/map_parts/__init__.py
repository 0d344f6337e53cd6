"""The parts of the Map page: its colours, its angle, what is pointed out, and its tools."""
