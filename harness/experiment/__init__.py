"""An experiment's settings, running it, and the run folder it leaves."""
