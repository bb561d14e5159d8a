"""The three HTML pages, and their parts. Python chooses what is shown, and scripts display it."""
