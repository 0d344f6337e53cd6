"""The pictures that explain a map. A method's own are in the file of its name."""
