// The device generators. XORWOW and Philox give cuRAND's bits at both widths, so that they can be compared.
#pragma once

struct hiprandStateXORWOW {
  uint32_t counter, words[5];
  int has_spare;
  double spare;  // the second normal value of a pair

  void seed(unsigned long long seed) {
    const uint32_t low = 1099087573u * (uint32_t(seed) ^ 0xaad26b49);
    const uint32_t high = 2591861531u * (uint32_t(seed >> 32) ^ 0xf7dcefdd);
    *this = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  }
  void skip(unsigned long long count) { waveport::skip_xorwow(words, count, 0), counter += 362437 * uint32_t(count); }
  void skip_sequences(unsigned long long count) { waveport::skip_xorwow(words, count, 67); }
  unsigned next() { return waveport::step_xorwow(words), words[4] + (counter += 362437); }
};

struct hiprandStatePhilox4_32_10 {
  unsigned long long key, sequence, position;
  int has_spare;
  double spare;

  void seed(unsigned long long seed) { *this = {seed}; }
  void skip(unsigned long long count) { position += count; }
  void skip_sequences(unsigned long long count) { sequence += count; }
  unsigned next() {
    const uint32_t counter[] = {uint32_t(position >> 2), uint32_t(position >> 34), uint32_t(sequence), uint32_t(sequence >> 32)};
    uint32_t four[4];
    waveport::philox(counter, key, four);
    return four[position++ % 4];
  }
};

// Its values are as random as MRG32k3a's, and not the same.
struct hiprandStateMRG32k3a : hiprandStatePhilox4_32_10 {};

using hiprandState = hiprandStateXORWOW;
using hiprandState_t = hiprandStateXORWOW;
using hiprandStateXORWOW_t = hiprandStateXORWOW;
using hiprandStatePhilox4_32_10_t = hiprandStatePhilox4_32_10;
using hiprandStateMRG32k3a_t = hiprandStateMRG32k3a;

template <class State> void skipahead(unsigned long long count, State* state) { state->skip(count); }
template <class State> void skipahead_sequence(unsigned long long count, State* state) { state->skip_sequences(count); }
template <class State> void skipahead_subsequence(unsigned long long count, State* state) { state->skip_sequences(count); }

template <class State>
void hiprand_init(unsigned long long seed, unsigned long long sequence, unsigned long long offset, State* state) {
  state->seed(seed);
  state->skip_sequences(sequence);
  state->skip(offset);
}

template <class State> unsigned hiprand(State* state) { return state->next(); }
template <class State> uint4 hiprand4(State* s) { return {s->next(), s->next(), s->next(), s->next()}; }

// In (0, 1].
template <class State> float hiprand_uniform(State* state) { return state->next() * 0x1p-32f + 0x1p-33f; }
template <class State> double hiprand_uniform_double(State* state) {
  const uint64_t low = state->next(), high = state->next();
  return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}
template <class State> float4 hiprand_uniform4(State* s) {
  return {hiprand_uniform(s), hiprand_uniform(s), hiprand_uniform(s), hiprand_uniform(s)};
}
template <class State> double2 hiprand_uniform2_double(State* s) {
  return {hiprand_uniform_double(s), hiprand_uniform_double(s)};
}

// By Box and Muller's method.
#define WAVEPORT_NORMAL(T, suffix)                                                      \
  template <class State> T##2 hiprand_normal2##suffix(State* state) {                   \
    const double radius = sqrt(-2 * log(double(hiprand_uniform##suffix(state))));       \
    const double angle = 2 * M_PI * hiprand_uniform##suffix(state);                     \
    return {T(radius * sin(angle)), T(radius * cos(angle))};                            \
  }                                                                                     \
  template <class State> T hiprand_normal##suffix(State* state) {                       \
    if (!(state->has_spare = !state->has_spare)) return state->spare;                   \
    const T##2 pair = hiprand_normal2##suffix(state);                                   \
    return state->spare = pair.y, pair.x;                                               \
  }                                                                                     \
  template <class State> T##4 hiprand_normal4##suffix(State* state) {                   \
    const T##2 first = hiprand_normal2##suffix(state), second = hiprand_normal2##suffix(state); \
    return {first.x, first.y, second.x, second.y};                                      \
  }                                                                                     \
  template <class State> T hiprand_log_normal##suffix(State* state, T mean, T deviation) { \
    return exp(mean + deviation * hiprand_normal##suffix(state));                       \
  }
WAVEPORT_NORMAL(float, )
WAVEPORT_NORMAL(double, _double)

// Counts the arrivals of a process of rate 1.
template <class State> unsigned hiprand_poisson(State* state, double mean) {
  unsigned count = 0;
  while ((mean += log(double(hiprand_uniform(state)))) > 0) ++count;
  return count;
}
