"""Running an experiment: splitting the posts, fitting the systems, predicting and racing."""
