"""Finding and opening text tables, however they were saved or packed."""
