#include <torch/extension.h>

torch::Tensor row_sum(torch::Tensor rows);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("row_sum", &row_sum); }
