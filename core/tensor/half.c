/* The 16-bit floats, in bulk. */
#include "core/tensor/convert.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef union
{
  float number;
  guint32 bits;
} Single;

#define SINGLE_INFINITY 0x7f800000u
#define REBIAS ((127u - 15) << 23)
#define SMALLEST_NORMAL_HALF ((127u - 14) << 23)
#define HALF_OVERFLOW ((127u + 16) << 23)

void
mop_f32_to_f16_portable (const float *in, guint16 *out, gsize n)
{
  for (gsize i = 0; i < n; i++)
    {
      Single x = { in[i] }, magnitude = { .bits = x.bits & 0x7fffffff };
      guint32 bits = magnitude.bits;

      /* Adding 0.5 leaves a subnormal half in the low bits, rounded by the hardware. */
      guint32 subnormal = (Single){ magnitude.number + 0.5f }.bits & 0x7ff;
      guint32 normal = (bits - REBIAS + 0xfff + (bits >> 13 & 1)) >> 13;
      guint32 nan = 0x7e00 | (bits >> 13 & 0x3ff);

      out[i] = (x.bits >> 16 & 0x8000)
               | (bits > SINGLE_INFINITY         ? nan
                  : bits >= HALF_OVERFLOW        ? 0x7c00
                  : bits >= SMALLEST_NORMAL_HALF ? normal
                                                 : subnormal);
    }
}

void
mop_f16_to_f32_portable (const guint16 *in, float *out, gsize n)
{
  for (gsize i = 0; i < n; i++)
    {
      guint32 half = in[i] & 0x7fff;
      Single x = { (float)half * 0x1p-24f };

      if (half >= 0x7c00)
        x.bits = SINGLE_INFINITY | half << 13 | (half > 0x7c00 ? 0x400000 : 0);
      else if (half >= 0x400)
        x.bits = (half << 13) + REBIAS;
      x.bits |= (guint32)(in[i] & 0x8000) << 16;
      out[i] = x.number;
    }
}

/* The two return how many elements they have converted. */
#ifdef __x86_64__

/* Compilers cannot all ask for F16C by name; every processor with AVX2 has it. */
#define HAS_F16C() __builtin_cpu_supports ("avx2")

__attribute__ ((target ("f16c"))) static gsize
narrow_f16c (const float *in, guint16 *out, gsize n)
{
  for (gsize i = 0; i + 8 <= n; i += 8)
    _mm_storeu_si128 ((__m128i *)(out + i),
                      _mm256_cvtps_ph (_mm256_loadu_ps (in + i), _MM_FROUND_TO_NEAREST_INT));
  return n - n % 8;
}

__attribute__ ((target ("f16c"))) static gsize
widen_f16c (const guint16 *in, float *out, gsize n)
{
  for (gsize i = 0; i + 8 <= n; i += 8)
    _mm256_storeu_ps (out + i, _mm256_cvtph_ps (_mm_loadu_si128 ((const __m128i *)(in + i))));
  return n - n % 8;
}

#else

#define HAS_F16C() FALSE
#define narrow_f16c(in, out, n) 0
#define widen_f16c(in, out, n) 0

#endif

void
mop_f32_to_f16 (const float *in, guint16 *out, gsize n)
{
  gsize done = HAS_F16C () ? narrow_f16c (in, out, n) : 0;

  mop_f32_to_f16_portable (in + done, out + done, n - done);
}

void
mop_f16_to_f32 (const guint16 *in, float *out, gsize n)
{
  gsize done = HAS_F16C () ? widen_f16c (in, out, n) : 0;

  mop_f16_to_f32_portable (in + done, out + done, n - done);
}

MOP_VECTORIZED static void
narrow_brain (const float *in, guint16 *out, gsize n)
{
  for (gsize i = 0; i < n; i++)
    {
      guint32 bits = (Single){ in[i] }.bits;
      gboolean nan = (gint32)(bits & 0x7fffffff) > (gint32)SINGLE_INFINITY;

      out[i] = (nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
}

MOP_VECTORIZED static void
widen_brain (const guint16 *in, float *out, gsize n)
{
  for (gsize i = 0; i < n; i++)
    out[i] = (Single){ .bits = (guint32)in[i] << 16 }.number;
}

void
mop_f32_to_bf16 (const float *in, guint16 *out, gsize n)
{
  narrow_brain (in, out, n);
}

void
mop_bf16_to_f32 (const guint16 *in, float *out, gsize n)
{
  widen_brain (in, out, n);
}
