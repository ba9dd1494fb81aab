"""What AMD and NVIDIA provide: targets, names, headers, macros and libraries."""
