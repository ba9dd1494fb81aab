// The part of torch that nearly every extension uses. It is precompiled, once for both widths.
#include <ATen/ATen.h>
#include <torch/types.h>
#include <torch/version.h>

#include <waveport/torch_scalars.h>
