#ifdef WAVEPORT_ALL_OF_TORCH
#include_next <torch/python.h>
#else
#include <torch/types.h>
#ifdef WAVEPORT_TORCH_PYTHON
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/pybind.h>
#endif
#endif
