/* The floats narrower than f32, one number at a time. */
#include "core/tensor/convert.h"

#include <math.h>

#define NONE G_MAXUINT

/* The codes are those of magnitudes, without the sign bit. */
typedef struct
{
  int fraction_bits, bias;
  guint largest, infinity, nan;
} Format;

static const Format formats[] = {
  [MOP_F16] = { 10, 15, 0x7bff, 0x7c00, 0x7e00 }, [MOP_BF16] = { 7, 127, 0x7f7f, 0x7f80, 0x7fc0 },
  [MOP_F8E4M3] = { 3, 7, 0x7e, NONE, 0x7f },      [MOP_F8E5M2] = { 2, 15, 0x7b, 0x7c, 0x7e },
  [MOP_F4E2M1] = { 1, 1, 0x7, NONE, NONE },
};

static const float nf4_levels[16] = {
  -1.0f,
  -0.6961928009986877f,
  -0.5250730514526367f,
  -0.39491748809814453f,
  -0.28444138169288635f,
  -0.18477343022823334f,
  -0.09105003625154495f,
  0.0f,
  0.07958029955625534f,
  0.16093020141124725f,
  0.24611230194568634f,
  0.33791524171829224f,
  0.44070982933044434f,
  0.5626170039176941f,
  0.7229568362236023f,
  1.0f,
};

static guint
sign_bit (MopDType dtype)
{
  return 1u << (mop_dtype_bits (dtype) - 1);
}

double
mop_minifloat_decode (MopDType dtype, guint bits)
{
  if (dtype == MOP_NF4)
    return nf4_levels[bits & 15];
  if (dtype == MOP_F8E8M0)
    return bits == 0xff ? NAN : ldexp (1, (int)bits - 127);

  const Format *format = &formats[dtype];
  guint code = bits & (sign_bit (dtype) - 1);
  int exponent = MAX ((int)(code >> format->fraction_bits), 1);
  double x = ldexp (code - ((guint)(exponent - 1) << format->fraction_bits),
                    exponent - format->bias - format->fraction_bits);

  if (code > format->largest)
    x = code == format->infinity ? INFINITY : NAN;
  return bits & sign_bit (dtype) ? -x : x;
}

static guint
encode_nf4 (double x)
{
  guint code = 0;

  if (isnan (x))
    x = 0;
  while (code < 15 && x > ((double)nf4_levels[code] + nf4_levels[code + 1]) / 2)
    code++;
  return code;
}

static guint
encode_power_of_two (double x)
{
  if (isnan (x))
    return 0xff;

  x = CLAMP (x, 0x1p-127, 0x1p127);
  int exponent = ilogb (x);
  return (guint)nearbyint (exponent + 127 + (ldexp (x, -exponent) - 1));
}

static guint
encode_magnitude (const Format *format, double x)
{
  guint overflow = format->infinity != NONE ? format->infinity
                   : format->nan != NONE    ? format->nan
                                            : format->largest;

  if (isnan (x))
    return format->nan != NONE ? format->nan : 0;
  if (isinf (x))
    return overflow;

  /* A fraction that rounds up to 2 carries into the exponent by itself. */
  int exponent = MAX (ilogb (x), 1 - format->bias);
  guint code = ((guint)(exponent + format->bias - 1) << format->fraction_bits)
               + (guint)nearbyint (ldexp (x, format->fraction_bits - exponent));
  return code > format->largest ? overflow : code;
}

guint
mop_minifloat_encode (MopDType dtype, double x)
{
  if (dtype == MOP_NF4)
    return encode_nf4 (x);
  if (dtype == MOP_F8E8M0)
    return encode_power_of_two (x);
  return encode_magnitude (&formats[dtype], fabs (x)) | (signbit (x) ? sign_bit (dtype) : 0);
}
