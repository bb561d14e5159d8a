"""Systems that call no language model, each written from its paper."""
