// Comes after every source, when all its macros are known.
#ifdef NDEBUG
namespace waveport { [[gnu::weak]] extern const Target target{WAVEPORT_TARGET, false}; }
#else
namespace waveport { [[gnu::weak]] extern const Target target{WAVEPORT_TARGET, true}; }
#endif
