"""Lines and their timetables, and where on them each leg rode."""
