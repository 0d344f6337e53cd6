"""The pictures that explain a clustering. A method's own are in the file of its name."""
