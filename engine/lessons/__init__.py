"""The mathematics of the lessons: each method taken one step at a time."""
