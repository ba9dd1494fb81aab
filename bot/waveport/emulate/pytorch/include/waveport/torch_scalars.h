// Comes before the emulator's prelude, so that these headers see a compiler for a CPU.
#include <ATen/AccumulateType.h>
#include <c10/macros/Macros.h>
#include <c10/util/BFloat16.h>
#include <c10/util/Exception.h>
#include <c10/util/Half.h>
#include <c10/util/complex.h>
