/* Complex numbers and Fourier transforms. */
#include "frontend/pytorch/pytorch.h"

#include <math.h>

/* With an imaginary part, even if the argument is real. */
static MopComplex
read_both (MopBuilder *b, MopCall *call, const char *name)
{
  MopComplex z = mop_torch_complex_arg (call, name);

  if (!z.imaginary)
    z.imaginary = mop_torch_fill_like (b, mop_scalar_like (b, z.real, 0), z.real);
  return z;
}

static MopValue *
translate_view_as_complex (MopBuilder *b, MopCall *call)
{
  return mop_give_complex (call, mop_complex_split (b, mop_torch_arg (call, "self")));
}

static MopValue *
translate_complex (MopBuilder *b, MopCall *call)
{
  MopValue *real = mop_torch_arg (call, "real");

  return mop_give_complex (call, mop_complex (b, real, mop_torch_arg (call, "imag")));
}

static MopValue *
translate_polar (MopBuilder *b, MopCall *call)
{
  MopValue *size = mop_torch_arg (call, "abs");

  return mop_give_complex (call, mop_complex_polar (b, size, mop_torch_arg (call, "angle")));
}

typedef enum
{
  ANGLE,
  CONJUGATE,
  EXPONENTIAL,
  IMAGINARY,
  NEGATIVE,
  PAIRS,
  REAL,
  SIZE,
} Function;

static MopValue *
translate_function (MopBuilder *b, MopCall *call)
{
  MopComplex z = read_both (b, call, "self");

  switch ((Function)call->row->variant)
    {
    case ANGLE:
      return mop_complex_angle (b, z);
    case CONJUGATE:
      return mop_give_complex (call, mop_complex_conjugate (b, z));
    case EXPONENTIAL:
      return mop_give_complex (call, mop_complex_exp (b, z));
    case IMAGINARY:
      return z.imaginary;
    case NEGATIVE:
      return mop_give_complex (
          call, mop_complex_multiply (b, z, (MopComplex){ mop_scalar_like (b, z.real, -1) }));
    case PAIRS:
      return mop_complex_join (b, z);
    case REAL:
      return z.real;
    default:
      return mop_complex_abs (b, z);
    }
}

static MopValue *
translate_size (MopBuilder *b, MopCall *call)
{
  MopValue *x = read_both (b, call, "self").real;

  return mop_size (b, x, mop_torch_axis (call, "dim", x));
}

static MopValue *
translate_sum (MopBuilder *b, MopCall *call)
{
  MopComplex z = read_both (b, call, "self"), w = read_both (b, call, "other");
  gdouble factor = mop_need_float (call, "alpha") * (gdouble)call->row->variant;

  z.real = mop_add (b, z.real, mop_affine (b, w.real, factor, 0));
  return mop_give_complex (
      call,
      (MopComplex){ z.real, mop_add (b, z.imaginary, mop_affine (b, w.imaginary, factor, 0)) });
}

static MopValue *
translate_multiply (MopBuilder *b, MopCall *call)
{
  MopComplex z = mop_torch_complex_arg (call, "self"), w = mop_torch_complex_arg (call, "other");

  return mop_give_complex (call, z.imaginary
                                     ? mop_complex_multiply (b, z, w)
                                     : mop_complex_multiply (b, read_both (b, call, "other"), z));
}

static MopValue *
translate_divide (MopBuilder *b, MopCall *call)
{
  MopComplex z = read_both (b, call, "self"), w = mop_torch_complex_arg (call, "other");

  return mop_give_complex (call, mop_complex_divide (b, z, w));
}

/* Transforms */

/* What the sums are divided by, as a power of the number of their terms. The native ops give twice
 * it. */
static gdouble
read_power (MopCall *call, gboolean is_inverse)
{
  gdouble forward;

  if (mop_has_attr (call, "normalization"))
    return mop_need_float (call, "normalization") / 2;
  forward = mop_get_choice (call, "norm", "backward ortho forward", 0) / 2.0;
  return is_inverse ? 1 - forward : forward;
}

/* With no axes given, a transform is over as many of the last as it has sizes, or over @usual. */
static MopValue *
read_axes (MopBuilder *b, MopCall *call, MopValue *x, gint usual)
{
  MopInts given = mop_get_ints (call, "dim", MOP_NO_INTS);
  gint64 axes[MOP_MAX_RANK];
  gint rank = mop_need_rank (b, x), n = usual > 0 ? usual
                                        : mop_has_attr (call, "s")
                                            ? (gint)mop_torch_list (call, "s").n
                                            : rank;

  for (guint i = 0; i < MIN (given.n, MOP_MAX_RANK); i++)
    axes[i] = mop_need_axis (b, given.at[i], rank);
  return given.n > 0 ? mop_vector (b, (MopInts){ axes, MIN (given.n, MOP_MAX_RANK) })
                     : mop_axes_from (b, x, -n);
}

/* The variant is the op, plus this for each axis that is transformed by default. */
#define AXES 0x10000

static MopValue *
translate_fourier (MopBuilder *b, MopCall *call)
{
  MopOp op = mop_get_bool (call, "forward", TRUE) ? call->row->variant % AXES : MOP_OP_IDFT;
  gboolean is_inverse = op == MOP_OP_IDFT || op == MOP_OP_IRDFT;
  MopComplex z = read_both (b, call, "self");
  MopValue *axes = read_axes (b, call, z.real, (gint)(call->row->variant / AXES)),
           *sizes = mop_has_attr (call, "s") ? mop_torch_vector (call, "s") : NULL, *y;
  gdouble power = read_power (call, is_inverse) - is_inverse;

  if (op == MOP_OP_RDFT && !mop_get_bool (call, "onesided", TRUE))
    op = MOP_OP_DFT;
  if (mop_has_attr (call, "last_dim_size"))
    sizes =
        MOP_CONCAT (b, 0, mop_take (b, mop_shape (b, z.real), mop_narrow (b, axes, 0, 0, -1), 0),
                    mop_torch_vector (call, "last_dim_size"));
  y = mop_build (
      b, op, (MopValue *[]){ op == MOP_OP_RDFT ? z.real : mop_complex_join (b, z), axes, sizes },
      sizes ? 3 : 2, NULL);
  if (power != 0)
    {
      MopValue *lengths = mop_take (b, mop_shape (b, op == MOP_OP_RDFT ? z.real : y), axes, 0),
               *count;

      if (op == MOP_OP_RDFT && sizes)
        lengths = mop_select (b, mop_less (b, sizes, mop_index (b, 0)), lengths, sizes);
      count = mop_cast (b, mop_reduce_prod (b, lengths, MOP_VECTOR (b, 0), FALSE), y->dtype);
      y = mop_multiply (b, y, mop_power (b, count, mop_scalar_like (b, y, -power)));
    }
  return op == MOP_OP_IRDFT ? y : mop_give_complex (call, mop_complex_split (b, y));
}

/* The variant is the direction. */
static MopValue *
translate_shift (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *axes = read_axes (b, call, x, 0);
  MopValue *halves = mop_divide (b, mop_take (b, mop_shape (b, x), axes, 0), mop_index (b, 2));

  return mop_roll (b, x, mop_affine (b, halves, (gdouble)call->row->variant, 0), axes);
}

/* Gives [..., frequencies, frames]. A short window stands in the middle of a frame. */
static MopValue *
translate_stft (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *window = mop_torch_optional (call, "window"), *y;
  gint64 size = mop_need_int (call, "n_fft"), length = mop_get_int (call, "win_length", size),
         axis = mop_need_rank (b, x);

  if (length < 1 || length > size)
    return mop_fail (b, "its window does not fit its frames");

  MopValue *before = MOP_VECTOR (b, (size - length) / 2),
           *after = MOP_VECTOR (b, (size - length + 1) / 2);
  MopValue *frame = mop_index (b, size);

  window = mop_pad (b, window ? window : mop_full (b, MOP_VECTOR (b, length), x->dtype, 1), before,
                    after, NULL, MOP_PAD_CONSTANT);
  y = mop_multiply (b,
                    mop_lower_frames (b, x, axis - 1, frame,
                                      mop_index (b, mop_get_int (call, "hop_length", size / 4)), 1),
                    window);
  if (mop_get_bool (call, "onesided", TRUE))
    y = mop_rdft (b, y, MOP_VECTOR (b, axis), NULL);
  else
    y = mop_dft (b,
                 mop_pad_axis (b, mop_add_axes (b, y, MOP_INTS (-1)), mop_index (b, -1),
                               mop_index (b, 1), NULL),
                 MOP_VECTOR (b, axis), NULL);
  y = mop_move_axis (
      b,
      mop_affine (b, y, mop_get_bool (call, "normalized", FALSE) ? 1 / sqrt ((gdouble)size) : 1, 0),
      (gint)axis + 2, axis, axis - 1);
  return mop_torch_node (call)->is_complex ? mop_give_complex (call, mop_complex_split (b, y)) : y;
}

/* clang-format off */
const MopTranslator mop_torch_complex_rows[] = {
  MOP_TORCH_ROW ("angle", translate_function, ANGLE, "self"),
  MOP_TORCH_ROW ("fft_fftshift", translate_shift, 1, "self dim", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("fft_ifftshift", translate_shift, -1, "self dim", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("stft", translate_stft, 0,
      "self n_fft hop_length win_length window normalized=0 onesided return_complex"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "_conj", translate_function, CONJUGATE,
      "self", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "_conj_physical", translate_function, CONJUGATE, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "_fft_c2c", translate_fourier, MOP_OP_DFT,
      "self dim normalization forward"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "_fft_c2r", translate_fourier, MOP_OP_IRDFT,
      "self dim normalization last_dim_size"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "_fft_r2c", translate_fourier, MOP_OP_RDFT,
      "self dim normalization onesided"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "abs", translate_function, SIZE, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "add", translate_sum, 1, "self other alpha=1"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "angle", translate_function, ANGLE, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "complex", translate_complex, 0, "real imag"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "conj", translate_function, CONJUGATE,
      "self", MOP_TORCH_SWAPS),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "conj_physical", translate_function, CONJUGATE, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "div", translate_divide, 0, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "exp", translate_function, EXPONENTIAL, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_fft", translate_fourier, MOP_OP_DFT + AXES,
      "self s|n dim=-1 norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_fft2", translate_fourier, MOP_OP_DFT + 2 * AXES,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_fftn", translate_fourier, MOP_OP_DFT, "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_ifft", translate_fourier, MOP_OP_IDFT + AXES,
      "self s|n dim=-1 norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_ifft2", translate_fourier, MOP_OP_IDFT + 2 * AXES,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_ifftn", translate_fourier, MOP_OP_IDFT,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_irfft", translate_fourier, MOP_OP_IRDFT + AXES,
      "self s|n dim=-1 norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_irfft2", translate_fourier, MOP_OP_IRDFT + 2 * AXES,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_irfftn", translate_fourier, MOP_OP_IRDFT,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_rfft", translate_fourier, MOP_OP_RDFT + AXES,
      "self s|n dim=-1 norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_rfft2", translate_fourier, MOP_OP_RDFT + 2 * AXES,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "fft_rfftn", translate_fourier, MOP_OP_RDFT,
      "self s dim norm"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "imag", translate_function, IMAGINARY,
      "self", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "mul", translate_multiply, 0, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "neg", translate_function, NEGATIVE, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "polar", translate_polar, 0, "abs angle"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "real", translate_function, REAL, "self", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "stft", translate_stft, 0,
      "self n_fft hop_length win_length window normalized=0 onesided return_complex"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "sub", translate_sum, -1, "self other alpha=1"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "sym_size", translate_size, 0, "self dim"),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "view_as_complex", translate_view_as_complex, 0,
      "self", MOP_TORCH_VIEWS),
  MOP_TORCH_ROW_IN (MOP_TORCH_COMPLEX, "view_as_real", translate_function, PAIRS,
      "self", MOP_TORCH_VIEWS),
  { NULL },
};
/* clang-format on */
