/* Every pair of types. Integers meet in 64 bits and all others in a double, neither of which
 * rounds; the pairs that carry weights go directly. */
#include "core/tensor/convert.h"

#include <math.h>

#define BATCH 512

#define LOOP(In, Out, result)                                                                      \
  for (gsize i = 0; i < n; i++)                                                                    \
    {                                                                                              \
      In x = ((const In *)in)[i];                                                                  \
      ((Out *)out)[i] = (result);                                                                  \
    }                                                                                              \
  break

/* The cases of a switch on the source type that C converts by itself. */
#define FROM_INTEGERS(Out)                                                                         \
  case MOP_I64:                                                                                    \
    LOOP (gint64, Out, (Out)x);                                                                    \
  case MOP_U64:                                                                                    \
    LOOP (guint64, Out, (Out)x);                                                                   \
  case MOP_I32:                                                                                    \
    LOOP (gint32, Out, (Out)x);                                                                    \
  case MOP_U32:                                                                                    \
    LOOP (guint32, Out, (Out)x);                                                                   \
  case MOP_I16:                                                                                    \
    LOOP (gint16, Out, (Out)x);                                                                    \
  case MOP_U16:                                                                                    \
    LOOP (guint16, Out, (Out)x);                                                                   \
  case MOP_I8:                                                                                     \
  case MOP_I4:                                                                                     \
    LOOP (gint8, Out, (Out)x);                                                                     \
  case MOP_U8:                                                                                     \
  case MOP_U4:                                                                                     \
  case MOP_U1:                                                                                     \
  case MOP_BOOLEAN:                                                                                \
    LOOP (guint8, Out, (Out)x)

static void
to_single (MopDType from, gconstpointer restrict in, float *restrict out, gsize n)
{
  switch (from)
    {
      FROM_INTEGERS (float);
    case MOP_F64:
      LOOP (double, float, (float)x);
    case MOP_F16:
      mop_f16_to_f32 (in, out, n);
      break;
    case MOP_BF16:
      mop_bf16_to_f32 (in, out, n);
      break;
    default:
      LOOP (guint8, float, (float)mop_minifloat_decode (from, x));
    }
}

static void
to_double (MopDType from, gconstpointer restrict in, double *restrict out, gsize n)
{
  switch (from)
    {
      FROM_INTEGERS (double);
    case MOP_F64:
      LOOP (double, double, x);
    case MOP_F32:
      LOOP (float, double, x);
    case MOP_F16:
    case MOP_BF16:
      LOOP (guint16, double, mop_minifloat_decode (from, x));
    default:
      LOOP (guint8, double, mop_minifloat_decode (from, x));
    }
}

static void
to_wide (MopDType from, gconstpointer restrict in, guint64 *restrict out, gsize n)
{
  switch (from)
    {
      FROM_INTEGERS (guint64);
    default:
      g_assert_not_reached ();
    }
}

static void
from_wide (const guint64 *restrict in, MopDType to, gpointer restrict out, gsize n)
{
  switch (to)
    {
    case MOP_I64:
    case MOP_U64:
      LOOP (guint64, guint64, x);
    case MOP_I32:
    case MOP_U32:
      LOOP (guint64, guint32, x);
    case MOP_I16:
    case MOP_U16:
      LOOP (guint64, guint16, x);
    case MOP_I4:
      LOOP (guint64, guint8, ((x & 15) ^ 8) - 8);
    default:
      LOOP (guint64, guint8, x & (0xff >> (8 - mop_dtype_bits (to))));
    }
}

static void
saturate (const double *restrict in, MopDType to, guint64 *restrict out, gsize n)
{
  gboolean is_signed = mop_dtype_is_signed (to);
  guint64 highest = G_MAXUINT64 >> (64 - mop_dtype_bits (to) + is_signed);
  double above = ldexp (1, (int)mop_dtype_bits (to) - is_signed), lowest = is_signed ? -above : 0;

  for (gsize i = 0; i < n; i++)
    out[i] = isnan (in[i])    ? 0
             : in[i] >= above ? highest
             : in[i] >= 0     ? (guint64)in[i]
                              : (guint64)(gint64)MAX (in[i], lowest);
}

static void
from_double (const double *restrict in, MopDType to, gpointer restrict out, gsize n)
{
  switch (to)
    {
    case MOP_BOOLEAN:
      LOOP (double, guint8, x != 0);
    case MOP_F64:
      LOOP (double, double, x);
    case MOP_F16:
    case MOP_BF16:
      LOOP (double, guint16, mop_minifloat_encode (to, x));
    default:
      LOOP (double, guint8, mop_minifloat_encode (to, x));
    }
}

static void
convert_batch (MopDType from, gconstpointer in, MopDType to, gpointer out, gsize n)
{
  double reals[BATCH];
  guint64 integers[BATCH];

  if (!mop_dtype_is_integer (to))
    {
      to_double (from, in, reals, n);
      from_double (reals, to, out, n);
      return;
    }

  if (mop_dtype_is_float (from))
    {
      to_double (from, in, reals, n);
      saturate (reals, to, integers, n);
    }
  else
    to_wide (from, in, integers, n);
  from_wide (integers, to, out, n);
}

void
mop_convert_elements (MopDType from, gconstpointer in, MopDType to, gpointer out, gsize n)
{
  if (n == 0)
    return;
  if (from == to)
    memcpy (out, in, n * mop_dtype_size (to));
  else if (to == MOP_F32)
    to_single (from, in, out, n);
  else if (from == MOP_F32 && to == MOP_F16)
    mop_f32_to_f16 (in, out, n);
  else if (from == MOP_F32 && to == MOP_BF16)
    mop_f32_to_bf16 (in, out, n);
  else
    for (gsize done = 0; done < n; done += BATCH)
      convert_batch (from, (const char *)in + done * mop_dtype_size (from), to,
                     (char *)out + done * mop_dtype_size (to), MIN (BATCH, n - done));
}
