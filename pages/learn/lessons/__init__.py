"""One file for each lesson, with its `LESSON`. `contents.py` lists them."""
