"""Change one day's timetable: cut, retime or add lines, close stops, or put another feed in its place."""
