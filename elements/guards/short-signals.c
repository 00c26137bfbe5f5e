/* OpenVINO's real Fourier transforms read past the end of a signal that is shorter than they are
 * told, so it is cut or filled up with zeros beforehand. */
#include "elements/guards/guard.h"
#include "frontend/common/lower/layout.h"

static MopValue *
fit_lengths (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *axes = mop_bound (m, "axes"), *sizes = mop_bound (m, "sizes");
  gboolean is_inverse = mop_root (m)->op == MOP_OP_IRDFT;
  gint n = mop_value_count_elements (axes), rank = mop_rank (x) - is_inverse;

  if (n < 1 || rank < 1 || mop_is_barrier (x->node))
    return NULL;
  for (gint i = 0; i < n; i++)
    {
      MopValue *axis = mop_floor_mod (b, mop_cast (b, mop_narrow (b, axes, 0, i, i + 1), MOP_I64),
                                      mop_index (b, rank));
      MopValue *length = mop_cast (b, mop_narrow (b, sizes, 0, i, i + 1), MOP_I64), *missing;
      MopValue *is_given = mop_cast (b, mop_greater_equal (b, length, mop_index (b, 0)), MOP_I64);

      if (is_inverse && i == n - 1)
        length = mop_affine (b, mop_divide (b, length, mop_index (b, 2)), 1, 1);
      missing = mop_subtract (b, length, mop_take (b, mop_shape (b, x), axis, 0));
      x = mop_pad_axis (b, x, axis, mop_multiply (b, missing, is_given), NULL);
    }
  /* The inverse still needs its sizes, and a barrier marks that they fit. */
  return is_inverse ? mop_irdft (b, mop_barrier (b, x), axes, sizes) : mop_rdft (b, x, axes, NULL);
}

MOP_DEFINE_GUARD (
    short_signals, "guard-short-signals",
    "Give a real Fourier transform a signal of its stated length",
    MOP_FAULT ("A real Fourier transform reads past the end of a signal that is too short.",
               .in_reference_code = TRUE),
    MOP_RULES ({ "RDFT|IRDFT(x, axes, sizes)", fit_lengths }));
