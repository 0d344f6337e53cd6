"""The pages: each reads a view's parameters, asks the engine and draws the answer."""
