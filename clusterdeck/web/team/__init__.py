"""What several server processes share through Redis: results, work under way and drawings."""
