"""Software speed: CPU time on one thread, the best of several runs, by turns with the peer."""
