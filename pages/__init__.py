"""The pages: each reads a view's parameters, asks the engine and draws the answer.

Every folder is a page that `catalog.py` lists, except `shared/` and `handing/`.
"""
