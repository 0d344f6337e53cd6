"""How work is done: cached, compiled, spread over the cores, queued and cancelled."""
