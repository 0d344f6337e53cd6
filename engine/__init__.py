"""The mathematics: numpy and pandas in, typed results out, and no web code."""
