// Comes after every source, when all its macros are known.
namespace waveport {
[[gnu::weak]] extern const Target target{WAVEPORT_TARGET};
#ifdef NDEBUG
enum { __waveport_without_assertions };
#endif
#ifdef WAVEPORT_AMD
enum { __waveport_for_amd };
#endif
#if HIP_VERSION_MAJOR >= 7
enum { __waveport_since_rocm_7 };
#endif
}  // namespace waveport
