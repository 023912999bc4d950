"""What all algorithms share: parameters, the guards on outputs, and one run."""
