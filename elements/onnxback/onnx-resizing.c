/* Before opset 18, Resize takes a size or a scale for every axis. */
#include "elements/onnxback/lowering.h"

#include <math.h>

/* Interpolate's sizes allow for this much of a rounding error in a scale, and ONNX's for none. */
#define SCALE_SLACK 1e-6

static gboolean
has_pads (const MopInterpolateAttrs *attrs)
{
  return !mop_ints_all_are (attrs->pads_begin, 0) || !mop_ints_all_are (attrs->pads_end, 0);
}

static MopValue *
for_all_axes (MopBuilder *b, MopInts pads, gint rank)
{
  return MOP_CONCAT (b, 0, mop_vector (b, pads),
                     mop_vector (b, mop_repeat (b, 0, rank - MIN ((gint)pads.n, rank))));
}

/* Whether no axis shrinks, or else all of them do; FALSE if neither is sure. */
static gboolean
find_direction (const MopNode *node, gboolean *shrinks)
{
  const MopValue *x = mop_input (node, 0), *y = node->outputs;
  gboolean grows = FALSE;
  MopFloats scales;

  *shrinks = FALSE;
  if (MOP_ATTRS (node, Interpolate)->shape_calculation_mode == MOP_TARGET_SCALES)
    {
      if (!mop_value_get_floats (mop_input (node, 1), &scales))
        return FALSE;
      for (guint i = 0; i < scales.n; i++)
        *(scales.at[i] < 1 ? shrinks : &grows) |= scales.at[i] != 1;
    }
  else
    for (gint i = 0; i < mop_rank (x); i++)
      if (!mop_dim_equal (mop_dim_of (x, i), mop_dim_of (y, i)))
        {
          grows |= mop_dim_of (y, i).max > mop_dim_of (x, i).min;
          *shrinks |= mop_dim_of (y, i).min < mop_dim_of (x, i).max;
        }
  return !(grows && *shrinks);
}

static MopValue *
in_steps (MopBuilder *b, const MopMatch *m, MopValue *x, MopInts axes)
{
  const MopInterpolateAttrs *attrs = MOP_ROOT_ATTRS (m, Interpolate);
  gboolean by_sizes = attrs->shape_calculation_mode == MOP_TARGET_SIZES;
  MopResizeSpec spec = {
    .filter = attrs->mode == MOP_INTERPOLATE_NEAREST ? MOP_RESIZE_NEAREST
              : attrs->mode == MOP_INTERPOLATE_CUBIC ? MOP_RESIZE_CUBIC
                                                     : MOP_RESIZE_LINEAR,
    .coordinates = (MopResizeCoordinates)attrs->coordinate_transformation_mode,
    .nearest = attrs->nearest_mode,
    .axes = axes,
    .sizes = by_sizes ? mop_cast (b, MOP_OPERAND (m, 1), MOP_I64) : NULL,
    .scales = by_sizes ? NULL : MOP_OPERAND (m, 1),
    .cubic_a = attrs->cube_coeff,
  };

  for (guint i = 0; i < axes.n; i++)
    x = mop_resample_axis (b, x, &spec, i);
  return x;
}

/* Replaces the modes that ONNX lacks; FALSE if it has no equivalent. */
static gboolean
choose_modes (const MopNode *node, MopInterpolateAttrs *attrs)
{
  gboolean nearest = attrs->mode == MOP_INTERPOLATE_NEAREST, shrinks;

  if (attrs->mode >= MOP_INTERPOLATE_BILINEAR_PILLOW)
    return TRUE;
  if (nearest && attrs->nearest_mode == MOP_NEAREST_SIMPLE)
    {
      if (!find_direction (node, &shrinks))
        return FALSE;
      attrs->nearest_mode = shrinks ? MOP_NEAREST_CEIL : MOP_NEAREST_FLOOR;
    }
  if (attrs->coordinate_transformation_mode != MOP_COORDINATES_TF_HALF_PIXEL_FOR_NN)
    return TRUE;
  if (!nearest || attrs->nearest_mode != MOP_NEAREST_FLOOR)
    return FALSE;
  attrs->coordinate_transformation_mode = MOP_COORDINATES_HALF_PIXEL;
  attrs->nearest_mode = MOP_NEAREST_ROUND_PREFER_CEIL;
  return TRUE;
}

/* Runtimes interpolate images and volumes, but not along their batch or their channels. */
static gboolean
has_kernel (const MopNode *node, MopInts axes)
{
  const MopValue *x = mop_input (node, 0);
  MopInterpolation mode = MOP_ATTRS (node, Interpolate)->mode;
  gint rank = mop_rank (x);
  gboolean changes[MOP_MAX_RANK] = { FALSE };

  if (mode == MOP_INTERPOLATE_NEAREST || mode >= MOP_INTERPOLATE_BILINEAR_PILLOW || rank == 2)
    return TRUE;
  for (guint i = 0; i < axes.n; i++)
    changes[axes.at[i]] =
        !mop_dim_equal (mop_dim_of (x, axes.at[i]), mop_dim_of (node->outputs, axes.at[i]));
  if (mode == MOP_INTERPOLATE_CUBIC)
    return rank == 4 && !changes[0] && !changes[1];
  return rank == 3
         || ((rank == 4 || rank == 5) && !changes[0]
             && (!changes[1] || (rank == 4 && !changes[3])));
}

/* Whether ONNX gets a static size from the scales that is not the node's. */
static gboolean
falls_short (const MopNode *node, MopValue *x, MopInts axes)
{
  MopFloats scales;

  if (!mop_value_get_floats (mop_input (node, 1), &scales))
    return FALSE;
  for (guint i = 0; i < axes.n; i++)
    if (mop_size_of (x, axes.at[i]) >= 0
        && floor ((gdouble)mop_size_of (x, axes.at[i]) * scales.at[i])
               != (gdouble)mop_size_of (node->outputs, axes.at[i]))
      return TRUE;
  return FALSE;
}

static MopValue *
list_every_axis (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopInterpolateAttrs attrs = *MOP_ATTRS (node, Interpolate);
  MopValue *x = MOP_OPERAND (m, 0), *target = MOP_OPERAND (m, 1), *parts[MOP_MAX_RANK] = { NULL };
  gint rank = mop_rank (x);
  MopInts axes;

  if (rank < 1
      || !mop_value_get_ints (node->n_inputs > 2 ? MOP_OPERAND (m, 2) : mop_axis_range (b, 0, rank),
                              &axes))
    return mop_refuse_for_onnx (b, m, "with constant axes, of a known number");
  if (has_pads (&attrs))
    x = mop_pad (b, x, for_all_axes (b, attrs.pads_begin, rank),
                 for_all_axes (b, attrs.pads_end, rank), NULL, MOP_PAD_CONSTANT);
  /* ONNX Runtime moves a Transpose past a cubic Resize, and then has no kernel for that. */
  if (!choose_modes (node, &attrs) || !has_kernel (node, axes)
      || (attrs.mode == MOP_INTERPOLATE_CUBIC && mop_value_is (x, MOP_OP_Transpose)))
    return in_steps (b, m, x, axes);
  if (node->n_inputs == 2 && x == MOP_OPERAND (m, 0)
      && attrs.nearest_mode == MOP_ATTRS (node, Interpolate)->nearest_mode)
    return mop_decline (m, "it is a Resize already");

  gboolean by_sizes = attrs.shape_calculation_mode == MOP_TARGET_SIZES;

  target = mop_cast (b, target, by_sizes ? MOP_I64 : MOP_F32);
  if (!by_sizes && falls_short (node, x, axes))
    target = mop_affine (b, target, 1 + SCALE_SLACK, 0);
  attrs.pads_begin = attrs.pads_end = mop_repeat (b, 0, rank);
  for (guint i = 0; i < axes.n; i++)
    parts[axes.at[i]] = mop_narrow (b, target, 0, i, i + 1);

  gint n_leading = rank - (gint)axes.n;
  MopInts trailing;

  if (mop_value_get_ints (mop_axis_range (b, n_leading, rank), &trailing)
      && mop_ints_equal (axes, trailing))
    target = MOP_CONCAT (b, 0,
                         by_sizes ? mop_size_range (b, x, 0, n_leading)
                                  : mop_full (b, MOP_VECTOR (b, n_leading), MOP_F32, 1),
                         target);
  else
    {
      for (gint i = 0; i < rank; i++)
        if (!parts[i])
          parts[i] = by_sizes ? mop_sizes (b, x, MOP_INTS (i))
                              : mop_float_vector (b, MOP_F32, MOP_FLOATS (1));
      target = mop_concat (b, parts, rank, 0);
    }
  return mop_build (b, MOP_OP_Interpolate, (MopValue *[]){ x, target }, 2, &attrs);
}

MOP_DEFINE_PASS (onnx_resizing, "onnx-resizing", "Give Interpolate the form of ONNX's Resize",
                 MOP_LOWERING, MOP_RULES ({ "Interpolate", list_every_axis }));
