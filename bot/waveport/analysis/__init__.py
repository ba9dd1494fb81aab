"""What GPU code computes: values, lanes and launches."""
