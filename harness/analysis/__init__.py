"""Views over an alignment: error causes, themes, slices and the survey's metrics."""
