"""What episodes are counted with: the windows of a stream, the search, and single matches."""
