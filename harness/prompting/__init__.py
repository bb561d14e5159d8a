"""Templates, the choice of examples, and the reply parser."""
