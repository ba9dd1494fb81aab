// Each part of torch's C++ API takes seconds to compile, so a file gets those that it names.
#ifdef WAVEPORT_ALL_OF_TORCH
#include_next <torch/all.h>
#else
#include <torch/cuda.h>
#include <torch/types.h>
#include <torch/version.h>
#ifdef WAVEPORT_TORCH_AUTOGRAD
#include <torch/autograd.h>
#include <torch/utils.h>
#endif
#endif
