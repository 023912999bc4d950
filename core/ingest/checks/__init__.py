"""Checks that find gaps, changed ids and wrong clocks in the clean legs."""
