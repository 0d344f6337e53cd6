"""Reading clusters from the spanning tree of mutual reachability."""
