"""What a PyTorch extension needs beyond HIP: the headers of torch, and its translator."""
