"""Single calls, sent as fast as each endpoint will take them."""
