/* Dimensions and shapes. */

#include "core/graph/shape.h"

#define ASSERT_RANGE(dim, least, most)                                                             \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_assert_cmpint ((dim).min, ==, (least));                                                      \
    g_assert_cmpint ((dim).max, ==, (most));                                                       \
  }                                                                                                \
  G_STMT_END

static MopDim
unknown (void)
{
  return mop_dim_fresh (mop_dim_any ());
}

static void
test_symbols_cancel (void)
{
  MopDim a = unknown (), b = unknown (), ab = mop_dim_multiply (a, b);

  g_assert_true (mop_dim_same (mop_dim_subtract (mop_dim_add (a, b), a), b));
  g_assert_true (mop_dim_same (mop_dim_add (a, a), mop_dim_multiply (mop_dim (2), a)));
  g_assert_true (mop_dim_same (mop_dim_maximum (a, b), mop_dim_maximum (b, a)));
  g_assert_true (mop_dim_same (mop_dim_divide_exactly (mop_dim_multiply (ab, mop_dim (768)),
                                                       mop_dim_multiply (ab, mop_dim (64))),
                               mop_dim (12)));
  g_assert_false (mop_dim_same (a, b));
  g_assert_false (mop_dim_equal (mop_dim_any (), mop_dim_any ()));
  /* A quotient that rounds does not cancel. */
  g_assert_false (
      mop_dim_same (mop_dim_multiply (mop_dim_divide (a, mop_dim (2)), mop_dim (2)), a));
}

static void
test_static_is_not_fixed (void)
{
  MopDim batch = mop_dim_fresh (mop_dim (4)), result;

  g_assert_true (mop_dim_equal (batch, mop_dim (4)));
  g_assert_false (mop_dim_same (batch, mop_dim (4)));
  g_assert_false (mop_dim_is_fixed (mop_dim_add (batch, mop_dim (1))));
  g_assert_false (mop_dim_same (mop_dim_minimum (batch, mop_dim (9)), batch));
  g_assert_true (mop_dim_broadcast (mop_dim_fresh (mop_dim (1)), batch, &result));
  g_assert_false (mop_dim_same (result, batch));
  ASSERT_RANGE (result, 4, 4);
}

static MopDim
static_size (gint64 size)
{
  return mop_dim_with_sign (mop_dim_fresh (mop_dim (size)), MOP_NOT_NEGATIVE);
}

static void
test_signs_outlast_a_reshape (void)
{
  MopDim size = static_size (9), zero = mop_dim (0), one = mop_dim (1);
  MopDim less = mop_dim_subtract (size, one);

  g_assert_true (mop_dim_same (mop_dim_maximum (size, zero), size));
  g_assert_false (mop_dim_same (mop_dim_maximum (size, one), size));
  g_assert_false (mop_dim_same (mop_dim_maximum (less, zero), less));
  g_assert_cmpint (mop_dim_sign (mop_dim_add (less, one)), ==, MOP_NOT_NEGATIVE);
  g_assert_cmpint (mop_dim_sign (mop_dim_add (mop_dim_divide (less, mop_dim (8)), one)), ==,
                   MOP_POSITIVE);
  g_assert_cmpint (mop_dim_sign (mop_dim_subtract (mop_dim (99), size)), ==, MOP_ANY_SIGN);
}

static void
test_saturation (void)
{
  MopDim huge = mop_dim ((gint64)1 << 62);

  ASSERT_RANGE (mop_dim_multiply (huge, huge), MOP_UNBOUNDED, MOP_UNBOUNDED);
  ASSERT_RANGE (mop_dim_subtract (mop_dim_any (), mop_dim (5)), -5, MOP_UNBOUNDED);
  ASSERT_RANGE (mop_dim_divide (mop_dim_any (), mop_dim (2)), 0, MOP_UNBOUNDED);
  ASSERT_RANGE (mop_dim_multiply (mop_dim_any (), mop_dim (0)), 0, 0);
  ASSERT_RANGE (mop_dim_divide (mop_dim (G_MININT64), mop_dim (-1)), MOP_UNBOUNDED, MOP_UNBOUNDED);
}

/* A dimension, and the number that it turns out to be. */
typedef struct
{
  MopDim dim;
  gint64 number;
} Sample;

static Sample
combine (Sample a, Sample b)
{
  MopDim dim;

  switch (g_test_rand_int_range (0, 8))
    {
    case 0:
      return (Sample){ mop_dim_add (a.dim, b.dim), a.number + b.number };
    case 1:
      return (Sample){ mop_dim_subtract (a.dim, b.dim), a.number - b.number };
    case 2:
      return ABS (a.number) > 9999 || ABS (b.number) > 9999
                 ? a
                 : (Sample){ mop_dim_multiply (a.dim, b.dim), a.number * b.number };
    case 3:
      return b.number == 0 ? a : (Sample){ mop_dim_divide (a.dim, b.dim), a.number / b.number };
    case 4:
      return (Sample){ mop_dim_minimum (a.dim, b.dim), MIN (a.number, b.number) };
    case 5:
      return (Sample){ mop_dim_maximum (a.dim, b.dim), MAX (a.number, b.number) };
    case 6:
      return (Sample){ mop_dim_either (a.dim, b.dim), g_test_rand_bit () ? a.number : b.number };
    default:
      if (a.dim.min < 0 || b.dim.min < 0 || (a.number != b.number && a.number != 1))
        return a;
      g_assert_true (mop_dim_broadcast (a.dim, b.dim, &dim));
      return (Sample){ dim, b.number };
    }
}

/* Whatever the inputs turn out to be, each number lies in its interval and one symbol is one
 * number. */
static void
test_soundness (void)
{
  for (guint round = 0; round < 3000; round++)
    {
      Sample samples[24];

      for (gint i = 0; i < 6; i++)
        {
          gint64 n = g_test_rand_int_range (0, 6);
          MopDim kinds[] = { mop_dim (n), static_size (n), unknown (),
                             mop_dim_fresh (mop_dim_range (n / 2, n + 2)), mop_dim_any () };

          samples[i] = (Sample){ kinds[g_test_rand_int_range (0, G_N_ELEMENTS (kinds))], n };
        }
      for (gint i = 6; i < (gint)G_N_ELEMENTS (samples); i++)
        {
          Sample s = samples[i] = combine (samples[g_test_rand_int_range (0, i)],
                                           samples[g_test_rand_int_range (0, i)]);

          g_assert_cmpint (s.dim.min, <=, s.number);
          g_assert_cmpint (s.dim.max, >=, s.number);
          g_assert_cmpint (mop_dim_sign (s.dim), <=, mop_dim_sign (mop_dim (s.number)));
          for (gint j = 0; j < i; j++)
            g_assert_true (!mop_dim_equal (s.dim, samples[j].dim) || s.number == samples[j].number);
        }
    }
}

static void
test_spelling (void)
{
  static const char *const rows[][2] = {
    { "1,3,?,-1", "1,3,?,?" },
    { " 2..8  ..4 1.. ", "2..8,..4,1.." },
    { "", "" },
    { "...", "..." },
    { "8..2", NULL },
    { "1,,2", NULL },
    { "n", NULL },
    { "-2", NULL },
    { "99999999999999999999", NULL },
    { "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", NULL },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      MopShapeBuffer shape;
      gboolean parsed = mop_shape_parse (rows[i][0], &shape, NULL);

      if (parsed)
        mop_shape_append_to_string (mop_shape_of_buffer (&shape), text);
      g_assert_cmpstr (parsed ? text->str : NULL, ==, rows[i][1]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/dim/symbols-cancel", test_symbols_cancel);
  g_test_add_func ("/dim/signs-outlast-a-reshape", test_signs_outlast_a_reshape);
  g_test_add_func ("/dim/static-is-not-fixed", test_static_is_not_fixed);
  g_test_add_func ("/dim/saturation", test_saturation);
  g_test_add_func ("/dim/soundness", test_soundness);
  g_test_add_func ("/dim/spelling", test_spelling);
  return g_test_run ();
}
