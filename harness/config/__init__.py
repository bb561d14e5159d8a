"""The experiment file: its settings, and the specs from which systems are built."""
