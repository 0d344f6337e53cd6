"""The network behind the auto-encoder."""
