"""Who commutes, by a rule or by a classifier that learns from a survey."""
