// half and bfloat16, alone and in pairs. Each operation is done in float, then rounded.
#pragma once
#include <waveport/math.h>
#include <waveport/vectors.h>

#define WAVEPORT_PASTE(before, middle, after) before##middle##after
#define WAVEPORT_JOIN(before, middle, after) WAVEPORT_PASTE(before, middle, after)

namespace waveport {
// Whether a library's own type, such as PyTorch's, has One's bits and converts to and from it.
template <class T, class One> constexpr bool same_format = false;
}

#define One __half
#define Two __half2
#define WAVEPORT_FORMAT waveport::float16
#define WAVEPORT_WORD half
#include <waveport/float16_family.inc>

#define One __waveport_bfloat16
#define Two __waveport_bfloat162
#define WAVEPORT_FORMAT waveport::bfloat16
#define WAVEPORT_WORD bfloat16
#include <waveport/float16_family.inc>
