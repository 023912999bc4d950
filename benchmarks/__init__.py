"""Timings of whole commands, as users run them. `./run bench --help` lists them."""
