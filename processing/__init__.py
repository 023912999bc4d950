"""The Processing provider: parameters, layers and styles around the core."""
