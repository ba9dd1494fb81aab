// Converts to and from half, bfloat16 and the four FP8 formats.
#include <math.h>

namespace waveport {

static unsigned sign_bit(Format format) { return 1u << (format.exponent_bits + format.fraction_bits); }

static int bias(Format format) {
  return (1 << (format.exponent_bits - 1)) - (format.specials != Format::unsigned_zero);
}

static unsigned largest_finite(Format format) {
  const unsigned all_ones = sign_bit(format) - 1;
  if (format.specials == Format::ieee) return all_ones - (1u << format.fraction_bits);
  return format.specials == Format::nan_only ? all_ones - 1 : all_ones;
}

static unsigned not_a_number(Format format) {
  return format.specials == Format::unsigned_zero ? sign_bit(format) : sign_bit(format) - 1;
}

static double power_of_two(int exponent) {
  return __builtin_bit_cast(double, uint64_t(exponent + 1023) << 52);
}

float widen(unsigned bits, Format format) {
  const unsigned magnitude = bits & (sign_bit(format) - 1), one = 1u << format.fraction_bits;
  const double sign = bits & sign_bit(format) ? -1 : 1;
  if (bits == not_a_number(format)) return NAN;
  if (magnitude > largest_finite(format))
    return format.specials == Format::ieee && !(magnitude & (one - 1)) ? sign * INFINITY : NAN;
  const int exponent = magnitude >> format.fraction_bits;
  const unsigned significand = exponent ? one | (magnitude & (one - 1)) : magnitude;
  return sign * significand *
         power_of_two((exponent ? exponent : 1) - bias(format) - format.fraction_bits);
}

unsigned narrow(double value, Format format, Rounding rounding, bool saturate) {
  if (isnan(value)) return not_a_number(format);
  const bool negative = signbit(value);
  const bool away = rounding == (negative ? Rounding::down : Rounding::up);
  const bool truncates = rounding != Rounding::nearest && !away;

  // Counting in units of the last place makes a carry into the exponent come out by itself.
  const double size = fabs(value) < 1e300 ? fabs(value) : 1e300;
  const int lowest = 1 - bias(format), own = int(__builtin_bit_cast(uint64_t, size) >> 52) - 1023;
  const int exponent = own < lowest ? lowest : own;
  const double units = size * power_of_two(format.fraction_bits - exponent);
  const unsigned rounded = away ? ceil(units) : truncates ? floor(units) : rint(units);
  unsigned magnitude = (unsigned(exponent - lowest) << format.fraction_bits) + rounded;

  if (magnitude > largest_finite(format)) {
    // AMD's FNUZ conversion makes NaN of an infinity even when it saturates.
    const bool stays_special = isinf(value) && (!saturate || format.specials == Format::unsigned_zero);
    if ((saturate || truncates) && !stays_special) magnitude = largest_finite(format);
    else if (format.specials == Format::ieee) magnitude = largest_finite(format) + 1;
    else return not_a_number(format);
  }
  if (!magnitude && format.specials == Format::unsigned_zero) return 0;
  return negative ? magnitude | sign_bit(format) : magnitude;
}

}  // namespace waveport
