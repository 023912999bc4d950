"""What passes between the steps, from legs to results, and how it is stored."""
