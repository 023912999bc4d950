"""One algorithm a file. Each imports the core's heavy modules only when it runs."""
