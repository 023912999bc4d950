"""One module for each question that a result answers."""
