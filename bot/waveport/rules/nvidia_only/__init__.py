"""Rules for code that only NVIDIA's toolkit builds."""
