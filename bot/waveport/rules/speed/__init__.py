"""Rules for code that is right but slow on AMD."""
