"""Networks for cities without a timetable: from a layer of lines, or from the records alone."""
