"""Travel times on a timetable, for all stops and all minutes at once.

The day is swept backwards, a minute at a time. Each arrival of a vehicle, and each minute in which one leaves a station,
has a *row*: the earliest arrival from there at each of some destinations. A row is the minimum of a few later rows.
`plan.py` works out which those are, `sweep.py` takes the minima, and `pairs.py` and `matrix.py` read the times off.
"""
