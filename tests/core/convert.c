/* Changes of type. */
#include "core/tensor/convert.h"

#include <math.h>

static double
through (MopDType dtype, double x)
{
  guint64 stored;

  mop_convert_elements (MOP_F64, &x, dtype, &stored, 1);
  mop_convert_elements (dtype, &stored, MOP_F64, &x, 1);
  return x;
}

/* Every sign, exponent and kept fraction, with the dropped bits at and around a tie. */
static void
test_half_twins_agree (void)
{
  static const guint32 tails[] = { 0, 1, 0xfff, 0x1000, 0x1001, 0x1fff, 0x800, 0x1800 };

  for (guint32 top = 0; top < 1 << 19; top++)
    {
      guint32 bits[8];
      guint16 fast[8], portable[8], brain[8];
      const float *x = (float *)bits;

      for (guint i = 0; i < 8; i++)
        bits[i] = top << 13 | tails[i];
      mop_f32_to_f16 (x, fast, 8);
      mop_f32_to_f16_portable (x, portable, 8);
      mop_f32_to_bf16 (x, brain, 8);
      g_assert_cmpmem (fast, sizeof fast, portable, sizeof portable);

      guint i = top / 8 % 8;
      if (!isnan (x[i]))
        {
          g_assert_cmphex (fast[i], ==, mop_minifloat_encode (MOP_F16, x[i]));
          g_assert_cmphex (brain[i], ==, mop_minifloat_encode (MOP_BF16, x[i]));
        }
    }

  for (guint half = 0; half < 1 << 16; half++)
    {
      guint16 in[8] = { half };
      float fast[8], portable[8];

      mop_f16_to_f32 (in, fast, 8);
      mop_f16_to_f32_portable (in, portable, 8);
      g_assert_cmpmem (fast, sizeof fast, portable, sizeof portable);
      g_assert_true (isnan (fast[0]) || fast[0] == mop_minifloat_decode (MOP_F16, half));
    }
}

static void
test_codes_round_trip (void)
{
  for (MopDType dtype = MOP_F16; dtype <= MOP_NF4; dtype++)
    for (guint code = 0; code < 1u << mop_dtype_bits (dtype); code++)
      if (!isnan (mop_minifloat_decode (dtype, code)))
        g_assert_cmphex (mop_minifloat_encode (dtype, mop_minifloat_decode (dtype, code)), ==,
                         code);
}

static void
test_known_values (void)
{
  static const struct
  {
    MopDType dtype;
    double in, out;
  } cases[] = {
    { MOP_F16, 65519.99, 65504 },
    { MOP_F16, 65520, INFINITY },
    { MOP_F16, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10 },
    { MOP_F8E4M3, 460, 448 },
    { MOP_F8E4M3, 0.002, 0x1p-9 },
    { MOP_F8E5M2, 57000, 57344 },
    { MOP_F8E8M0, 5, 4 },
    { MOP_F4E2M1, -100, -6 },
    { MOP_F4E2M1, 2.5, 2 },
    { MOP_NF4, 0.9, 1 },
    { MOP_BOOLEAN, -0.25, 1 },
    { MOP_I64, 1e30, 0x1p63 },
    { MOP_I64, -1e30, -0x1p63 },
    { MOP_U64, 1e19, 1e19 },
    { MOP_I32, NAN, 0 },
    { MOP_I8, -3.9, -3 },
    { MOP_U8, -3.9, 0 },
    { MOP_U8, 300, 255 },
    { MOP_I4, -9, -8 },
    { MOP_U4, 16, 15 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpfloat (through (cases[i].dtype, cases[i].in), ==, cases[i].out);
}

static void
test_integers_wrap (void)
{
  static const gint64 in[] = { -1, 9, 256, G_MININT64 };
  gint8 out[4];

  mop_convert_elements (MOP_I64, in, MOP_I4, out, 4);
  g_assert_cmpmem (out, 4, ((gint8[]){ -1, -7, 0, 0 }), 4);
  mop_convert_elements (MOP_I64, in, MOP_BOOLEAN, out, 4);
  g_assert_cmpmem (out, 4, "\1\1\1\1", 4);
}

static void
test_every_pair (void)
{
  for (MopDType from = MOP_BOOLEAN; from <= MOP_U1; from++)
    for (MopDType to = MOP_BOOLEAN; to <= MOP_U1; to++)
      {
        double x = 1;
        guint64 a, b;

        mop_convert_elements (MOP_F64, &x, from, &a, 1);
        mop_convert_elements (from, &a, to, &b, 1);
        mop_convert_elements (to, &b, MOP_F64, &x, 1);
        g_assert_cmpfloat (x, ==, 1);
      }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/convert/half-twins-agree", test_half_twins_agree);
  g_test_add_func ("/convert/codes-round-trip", test_codes_round_trip);
  g_test_add_func ("/convert/known-values", test_known_values);
  g_test_add_func ("/convert/integers-wrap", test_integers_wrap);
  g_test_add_func ("/convert/every-pair", test_every_pair);
  return g_test_run ();
}
