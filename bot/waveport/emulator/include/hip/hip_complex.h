// Complex numbers as pairs.
#pragma once

using hipFloatComplex = float2;
using hipDoubleComplex = double2;
using hipComplex = hipFloatComplex;

#define WAVEPORT_COMPLEX(Z, T, f)                                                            \
  inline Z make_##Z(T real, T imaginary) { return {real, imaginary}; }                       \
  inline T hipCreal##f(Z a) { return a.x; }                                                  \
  inline T hipCimag##f(Z a) { return a.y; }                                                  \
  inline T hipCabs##f(Z a) { return hypot(a.x, a.y); }                                       \
  inline Z hipConj##f(Z a) { return {a.x, -a.y}; }                                           \
  inline Z hipCadd##f(Z a, Z b) { return {a.x + b.x, a.y + b.y}; }                           \
  inline Z hipCsub##f(Z a, Z b) { return {a.x - b.x, a.y - b.y}; }                           \
  inline Z hipCmul##f(Z a, Z b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }   \
  inline Z hipCfma##f(Z a, Z b, Z c) { return hipCadd##f(hipCmul##f(a, b), c); }             \
  inline Z hipCdiv##f(Z a, Z b) {                                                            \
    const T size = hipCabs##f(b);                                                            \
    return hipCmul##f({a.x / size, a.y / size}, {b.x / size, -b.y / size});                  \
  }
WAVEPORT_COMPLEX(hipFloatComplex, float, f)
WAVEPORT_COMPLEX(hipDoubleComplex, double, )

inline hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
inline hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex a) { return {float(a.x), float(a.y)}; }
inline hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex a) { return {a.x, a.y}; }
