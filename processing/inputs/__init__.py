"""Users' layers and files, as the core takes them."""
