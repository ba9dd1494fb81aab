// Loads and stores with cache hints, which mean nothing here.
#pragma once
#include <waveport/machine.h>

// The pointer's whole type is deduced, so that a project's own fallback is the better match.
#define WAVEPORT_LOAD(name) \
  template <class Pointer> auto name(Pointer address) { return *address; }
#define WAVEPORT_STORE(name) \
  template <class Pointer, class T> void name(Pointer address, T value) { *address = value; }
WAVEPORT_LOAD(__ldg)
WAVEPORT_LOAD(__ldca)
WAVEPORT_LOAD(__ldcg)
WAVEPORT_LOAD(__ldcs)
WAVEPORT_LOAD(__ldlu)
WAVEPORT_LOAD(__builtin_nontemporal_load)
WAVEPORT_STORE(__stcg)
WAVEPORT_STORE(__stcs)
WAVEPORT_STORE(__stwb)
WAVEPORT_STORE(__stwt)

template <class Pointer> WAVEPORT_STEP auto __ldcv(Pointer address) {
  waveport::meet_atomic(address, sizeof *address);
  waveport::note_atomic(address, sizeof *address, false, waveport::Atomic::other);
  return *address;
}

template <class T, class Pointer> void __builtin_nontemporal_store(T value, Pointer address) {
  *address = value;
}

WAVEPORT_BUILTIN unsigned __isShared(const void* address) { return waveport::is_shared(address); }
