"""The requests that the browser's scripts make."""
