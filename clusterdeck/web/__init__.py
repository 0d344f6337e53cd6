"""The web shell: the Dash app, its routes, and the jobs behind each browser tab."""
