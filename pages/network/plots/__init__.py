"""The plots and layers of the Network page, a file for each method that has its own."""
