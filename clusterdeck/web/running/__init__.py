"""The server as a process: its start, its sockets and its allocators."""
