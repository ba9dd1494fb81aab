// Comes after every source, when all its macros are known.
#ifdef NDEBUG
const waveport::Target waveport::target{WAVEPORT_EMULATOR, false};
#else
const waveport::Target waveport::target{WAVEPORT_EMULATOR, true};
#endif
