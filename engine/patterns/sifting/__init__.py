"""From a million patterns to the few worth acting on."""
