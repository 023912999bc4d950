"""Questions about some of a result's riders, answered from an index that the result keeps. Start at `answering.py`."""
