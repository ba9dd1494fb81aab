// The host's generators. Their values are as random as cuRAND's, and not the same.
#pragma once
#include <hiprand/hiprand_kernel.h>

enum hiprandStatus_t { HIPRAND_STATUS_SUCCESS };
enum hiprandRngType_t {
  HIPRAND_RNG_PSEUDO_DEFAULT, HIPRAND_RNG_PSEUDO_XORWOW, HIPRAND_RNG_PSEUDO_MRG32K3A,
  HIPRAND_RNG_PSEUDO_MTGP32, HIPRAND_RNG_PSEUDO_MT19937, HIPRAND_RNG_PSEUDO_PHILOX4_32_10
};
using hiprandGenerator_t = hiprandStatePhilox4_32_10*;

#define WAVEPORT_RANDOM_CALL(name, action, ...) \
  inline hiprandStatus_t name(__VA_ARGS__) { action; return HIPRAND_STATUS_SUCCESS; }
#define WAVEPORT_RANDOM_FILL(name, T, value, ...)                                   \
  WAVEPORT_RANDOM_CALL(name, while (count--) *out++ = value, hiprandGenerator_t own, \
                       T* out, size_t count __VA_OPT__(,) __VA_ARGS__)
WAVEPORT_RANDOM_CALL(hiprandCreateGenerator, *own = new hiprandStatePhilox4_32_10(), hiprandGenerator_t* own, hiprandRngType_t)
WAVEPORT_RANDOM_CALL(hiprandDestroyGenerator, delete own, hiprandGenerator_t own)
WAVEPORT_RANDOM_CALL(hiprandSetStream, , hiprandGenerator_t, hipStream_t)
WAVEPORT_RANDOM_CALL(hiprandSetPseudoRandomGeneratorSeed, own->seed(seed), hiprandGenerator_t own, unsigned long long seed)
WAVEPORT_RANDOM_CALL(hiprandSetGeneratorOffset, own->position = offset, hiprandGenerator_t own, unsigned long long offset)
WAVEPORT_RANDOM_FILL(hiprandGenerate, unsigned, own->next())
WAVEPORT_RANDOM_FILL(hiprandGenerateUniform, float, hiprand_uniform(own))
WAVEPORT_RANDOM_FILL(hiprandGenerateUniformDouble, double, hiprand_uniform_double(own))
WAVEPORT_RANDOM_FILL(hiprandGenerateNormal, float, mean + deviation * hiprand_normal(own), float mean, float deviation)
WAVEPORT_RANDOM_FILL(hiprandGenerateNormalDouble, double, mean + deviation * hiprand_normal_double(own), double mean, double deviation)
