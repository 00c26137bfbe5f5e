/* Fourier transforms, windows and mel filters. A signal's last axis has size 1 if it is real and 2
 * if it is complex. */
#include "frontend/common/lower/lower.h"
#include "frontend/common/lower/movement.h"
#include "frontend/onnx/onnx.h"

/* @axes is a vector of one non-negative axis, and @length, which may be NULL, of one size. */
static MopValue *
transform_floats (MopBuilder *b, MopValue *x, MopValue *axes, MopValue *length, gboolean inverse,
                  gboolean one_sided)
{
  gboolean is_real = mop_need_size (b, x, -1) == 1;

  if (one_sided && axes->knowledge == MOP_COMPUTED)
    return mop_refuse (b, "a one-sided transform needs a constant axis");
  if (one_sided && !inverse)
    {
      if (!is_real)
        return mop_fail (b, "a complex signal has no one-sided spectrum");
      x = mop_drop_axes (b, x, MOP_INTS (-1));
      return mop_rdft (b, x, axes, length);
    }
  if (is_real)
    x = MOP_CONCAT (b, -1, x, mop_full (b, mop_shape (b, x), x->dtype, 0));
  if (!one_sided)
    return (inverse ? mop_idft : mop_dft) (b, x, axes, length);
  return mop_add_axes (b, mop_irdft (b, x, axes, length), MOP_INTS (-1));
}

/* The IR's transforms take no doubles. */
static MopValue *
transform (MopBuilder *b, MopValue *x, MopValue *axes, MopValue *length, gboolean inverse,
           gboolean one_sided)
{
  MopValue *floats = x->dtype == MOP_F64 ? mop_cast (b, x, MOP_F32) : x;

  return mop_cast (b, transform_floats (b, floats, axes, length, inverse, one_sided), x->dtype);
}

static MopValue *
translate_dft (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *length = mop_optional_arg (call, 1);
  MopValue *axis = call->version < 20 ? mop_index (b, mop_get_int (call, "axis", 1))
                                      : mop_optional_arg (call, 2);

  axis = mop_floor_mod (b, axis ? mop_as_vector (b, axis) : MOP_VECTOR (b, -2),
                        mop_index (b, MAX (mop_need_rank (b, x), 1)));
  return transform (b, x, axis, length ? mop_as_vector (b, mop_cast (b, length, MOP_I64)) : NULL,
                    mop_get_bool (call, "inverse", FALSE), mop_get_bool (call, "onesided", FALSE));
}

static MopValue *
integer_arg (MopCall *call, guint index)
{
  return mop_cast (call->b, mop_as_scalar (call->b, mop_arg (call, index)), MOP_I64);
}

static MopValue *
translate_stft (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *window = mop_optional_arg (call, 2);
  MopValue *length = window ? mop_size (b, window, 0) : integer_arg (call, 3);
  /* PyTorch leaves out the last axis of a real signal. */
  MopValue *signal = mop_rank (x) == 2 ? mop_add_axes (b, x, MOP_INTS (2)) : x;
  MopValue *frames = mop_lower_frames (b, signal, 1, length, integer_arg (call, 1), 1);

  if (window)
    frames = mop_multiply (b, frames, mop_add_axes (b, window, MOP_INTS (1)));
  return transform (b, frames, MOP_VECTOR (b, 2), NULL, FALSE,
                    mop_get_bool (call, "onesided", TRUE));
}

static MopValue *
real_arg (MopCall *call, guint index)
{
  return mop_cast (call->b, mop_as_scalar (call->b, mop_arg (call, index)), MOP_F64);
}

/* @weights are those of cos (0), cos (x) and cos (2x). */
static MopValue *
build_window (MopBuilder *b, MopCall *call, const gdouble *weights)
{
  MopValue *period =
      mop_affine (b, real_arg (call, 0), 1, mop_get_bool (call, "periodic", TRUE) - 1);
  MopValue *turns = mop_divide (b, mop_iota (b, integer_arg (call, 0), MOP_F64), period);
  MopValue *y =
      mop_affine (b, mop_cos (b, mop_affine (b, turns, 2 * G_PI, 0)), weights[1], weights[0]);

  if (weights[2] != 0)
    y = mop_add (b, y,
                 mop_affine (b, mop_cos (b, mop_affine (b, turns, 4 * G_PI, 0)), weights[2], 0));
  return mop_cast (b, y, mop_onnx_get_dtype (call, "output_datatype", MOP_F32));
}

static MopValue *
translate_window (MopBuilder *b, MopCall *call)
{
  return build_window (b, call, call->row->data);
}

static MopValue *
translate_hamming (MopBuilder *b, MopCall *call)
{
  gdouble weights[] = { mop_get_float (call, "alpha", 0.54F), -mop_get_float (call, "beta", 0.46F),
                        0 };

  return build_window (b, call, weights);
}

/* The spectrogram's bins at the feet and peaks of the triangles, evenly spaced in log (1 + f /
 * 700). */
static MopValue *
mel_corners (MopBuilder *b, MopCall *call)
{
  MopValue *low = mop_log (b, mop_affine (b, real_arg (call, 3), 1.0 / 700, 1));
  MopValue *high = mop_log (b, mop_affine (b, real_arg (call, 4), 1.0 / 700, 1));
  MopValue *count = mop_affine (b, integer_arg (call, 0), 1, 2);
  MopValue *step = mop_divide (b, mop_subtract (b, high, low), mop_cast (b, count, MOP_F64));
  MopValue *mels = mop_add (b, low, mop_multiply (b, mop_iota (b, count, MOP_F64), step));
  MopValue *hertz = mop_affine (b, mop_exp (b, mels), 700, -700);
  MopValue *bins = mop_divide (b, mop_multiply (b, hertz, mop_affine (b, real_arg (call, 1), 1, 1)),
                               real_arg (call, 2));

  return mop_cast (b, mop_floor (b, bins), MOP_F32);
}

/* Falls from 1 to 0 as @distance grows to @width, or to 1 if there is no width. */
static MopValue *
slope (MopBuilder *b, MopValue *distance, MopValue *width)
{
  return mop_affine (
      b, mop_divide (b, distance, mop_maximum (b, width, mop_scalar_like (b, width, 1))), -1, 1);
}

static MopValue *
translate_mel_weights (MopBuilder *b, MopCall *call)
{
  MopValue *corners = mel_corners (b, call), *peaks = mop_narrow (b, corners, 0, 1, -1);
  MopValue *n_bins = mop_affine (b, mop_divide (b, integer_arg (call, 1), mop_index (b, 2)), 1, 1);
  MopValue *bins = mop_add_axes (b, mop_iota (b, n_bins, MOP_F32), MOP_INTS (1));
  MopValue *rising = slope (b, mop_subtract (b, peaks, bins),
                            mop_subtract (b, peaks, mop_narrow (b, corners, 0, 0, -2)));
  MopValue *falling = slope (b, mop_subtract (b, bins, peaks),
                             mop_subtract (b, mop_narrow (b, corners, 0, 2, G_MAXINT64), peaks));

  return mop_cast (b, mop_relu (b, mop_minimum (b, rising, falling)),
                   mop_onnx_get_dtype (call, "output_datatype", MOP_F32));
}

static const gdouble blackman[] = { 0.42, -0.5, 0.08 };
static const gdouble hamming[] = { 25.0 / 46, -21.0 / 46, 0 };
static const gdouble hann[] = { 0.5, -0.5, 0 };

const MopTranslator mop_onnx_signal[] = {
  { "BlackmanWindow", 17, translate_window, .data = blackman },
  { "DFT", 17, translate_dft },
  { "HammingWindow", 17, translate_window, .data = hamming },
  { "HammingWindow", 29, translate_hamming },
  { "HannWindow", 17, translate_window, .data = hann },
  { "MelWeightMatrix", 17, translate_mel_weights },
  { "STFT", 17, translate_stft },
  { NULL },
};
