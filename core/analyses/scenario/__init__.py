"""What a change of service would do to a result's riders. `study.py` is the place to start reading."""
