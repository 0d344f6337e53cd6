"""Each tab's drawing: its job, its parts, and the cache that it draws on."""
