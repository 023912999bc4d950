"""Give taps their stop, from where their vehicle was or from its trip."""
