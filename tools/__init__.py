"""Scripts behind ./run."""
