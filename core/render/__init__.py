"""A result as a report, charts, a workbook and views for the explorer."""
