/* Resizing one axis without Interpolate, by gathering the neighbours and weighing them. */
#include "frontend/common/lower/resize.h"

#include <math.h>

/* One axis to resample. The values are f32 scalars. */
typedef struct
{
  gint64 axis;
  MopValue *from, *to, *scale, *region_begin, *region_end;
} Line;

static MopValue *
number (MopBuilder *b, gdouble value)
{
  return mop_scalar (b, MOP_F32, value);
}

static MopValue *
entry (MopBuilder *b, MopValue *vector, guint index)
{
  return vector ? mop_cast (b, mop_take (b, vector, mop_index (b, index), 0), MOP_F32) : NULL;
}

static Line
describe_line (MopBuilder *b, MopValue *x, const MopResizeSpec *spec, guint index)
{
  Line line = {
    .axis = spec->axes.at[index],
    .from = mop_cast (b, mop_size (b, x, spec->axes.at[index]), MOP_F32),
    .to = entry (b, spec->sizes, index),
    .scale = entry (b, spec->scales, index),
    .region_begin = entry (b, spec->region_begin, index),
    .region_end = entry (b, spec->region_end, index),
  };

  if (!line.scale)
    line.scale = mop_divide (b, line.to, line.from);
  if (!line.to)
    line.to = mop_floor (b, mop_multiply (b, line.from, line.scale));
  return line;
}

/* Spreads the outputs evenly from 0 to @length; a lone one lies at 0. */
static MopValue *
spread_over (MopBuilder *b, const Line *line, MopValue *outputs, MopValue *length)
{
  return mop_divide (b, mop_multiply (b, outputs, length),
                     mop_maximum (b, mop_affine (b, line->to, 1, -1), number (b, 1)));
}

static MopValue *
locate_in_region (MopBuilder *b, const Line *line, MopValue *outputs, MopValue *last)
{
  MopValue *length = mop_multiply (b, mop_subtract (b, line->region_end, line->region_begin), last);
  MopValue *offset =
      mop_select (b, mop_greater (b, line->to, number (b, 1)),
                  spread_over (b, line, outputs, length), mop_affine (b, length, 0.5, 0));

  return mop_add (b, mop_multiply (b, line->region_begin, last), offset);
}

/* Where each output lies in the input. */
static MopValue *
locate (MopBuilder *b, const Line *line, MopResizeCoordinates coordinates)
{
  MopValue *outputs = mop_iota (b, mop_cast (b, line->to, MOP_I64), MOP_F32);
  MopValue *last = mop_affine (b, line->from, 1, -1);
  MopValue *centres = mop_divide (b, mop_affine (b, outputs, 1, 0.5), line->scale);
  MopValue *half_pixel = mop_affine (b, centres, 1, -0.5);

  switch (coordinates)
    {
    case MOP_RESIZE_PYTORCH_HALF_PIXEL:
      return mop_select (b, mop_greater (b, line->to, number (b, 1)), half_pixel, number (b, 0));
    case MOP_RESIZE_ASYMMETRIC:
      return mop_divide (b, outputs, line->scale);
    case MOP_RESIZE_TF_HALF_PIXEL:
      return centres;
    case MOP_RESIZE_ALIGN_CORNERS:
      return spread_over (b, line, outputs, last);
    case MOP_RESIZE_HALF_PIXEL_SYMMETRIC:
      {
        MopValue *uncovered = mop_subtract (b, line->from, mop_divide (b, line->to, line->scale));

        return mop_add (b, half_pixel, mop_affine (b, uncovered, 0.5, 0));
      }
    case MOP_RESIZE_CROP:
      return locate_in_region (b, line, outputs, last);
    default:
      return half_pixel;
    }
}

static MopValue *
clamp_inside (MopBuilder *b, const Line *line, MopValue *places)
{
  return mop_minimum (b, mop_maximum (b, places, number (b, 0)), mop_affine (b, line->from, 1, -1));
}

static MopValue *
is_inside (MopBuilder *b, const Line *line, MopValue *places)
{
  return mop_equal (b, places, clamp_inside (b, line, places));
}

static MopValue *
take_places (MopBuilder *b, MopValue *x, const Line *line, MopValue *places)
{
  return mop_take (b, x, mop_cast (b, clamp_inside (b, line, places), MOP_I64), line->axis);
}

/* A place that is meant to be a tie may miss it by the last bit, as the scale is rounded. */
static MopValue *
round_places (MopBuilder *b, const Line *line, MopValue *places, MopNearestMode mode)
{
  gdouble half =
      mode == MOP_NEAREST_ROUND_PREFER_FLOOR || mode == MOP_NEAREST_ROUND_PREFER_CEIL ? 0.5 : 0;
  MopValue *down = mop_floor (b, mop_affine (b, places, 1 + 0x1p-22, half + 0x1p-22));
  MopValue *up = mop_ceiling (b, mop_affine (b, places, 1 - 0x1p-22, -half - 0x1p-22));

  if (mode == MOP_NEAREST_SIMPLE)
    return mop_select (b, mop_less (b, line->scale, number (b, 1)), up, down);
  return mode == MOP_NEAREST_FLOOR || mode == MOP_NEAREST_ROUND_PREFER_CEIL ? down : up;
}

MopValue *
mop_resize_weight (MopBuilder *b, MopValue *distance, MopResizeFilter filter, gdouble cubic_a)
{
  MopValue *d = mop_abs (b, distance);

  if (filter == MOP_RESIZE_LINEAR)
    return mop_relu (b, mop_affine (b, d, -1, 1));

  MopValue *near =
      mop_multiply (b, mop_affine (b, d, cubic_a + 2, -cubic_a - 3), mop_multiply (b, d, d));
  MopValue *to_end = mop_relu (b, mop_affine (b, d, -1, 2));
  MopValue *far =
      mop_multiply (b, mop_affine (b, d, cubic_a, -cubic_a), mop_multiply (b, to_end, to_end));

  return mop_select (b, mop_less (b, d, mop_scalar_like (b, d, 1)), mop_affine (b, near, 1, 1),
                     far);
}

MopValue *
mop_weigh_neighbours (MopBuilder *b, MopValue *x, gint64 axis, MopValue *neighbours,
                      MopValue *weights)
{
  Line line = { axis, mop_cast (b, mop_size (b, x, axis), MOP_F32) };
  MopValue *terms = take_places (b, x, &line, neighbours);

  if (axis < mop_rank (x) - 1)
    weights = mop_unsqueeze (b, weights, mop_axis_range (b, 2, mop_rank (x) + 1 - axis));
  terms = mop_multiply (b, terms, mop_cast (b, weights, x->dtype));
  return mop_reduce_sum (b, terms, MOP_VECTOR (b, axis + 1), FALSE);
}

static MopValue *
filter_line (MopBuilder *b, MopValue *x, const Line *line, MopValue *places,
             const MopResizeSpec *spec)
{
  MopValue *shrink = spec->antialias ? mop_minimum (b, line->scale, number (b, 1)) : number (b, 1);
  MopValue *support = number (b, spec->filter == MOP_RESIZE_CUBIC ? 2 : 1);
  MopValue *radius = mop_ceiling (b, mop_divide (b, support, shrink));
  MopValue *taps = mop_range (b, mop_affine (b, radius, -1, 1), mop_affine (b, radius, 1, 1),
                              number (b, 1), MOP_F32);
  MopValue *centres = mop_add_axes (b, places, MOP_INTS (1));
  MopValue *neighbours = mop_add (b, mop_floor (b, centres), taps);
  MopValue *distances = mop_multiply (b, mop_subtract (b, neighbours, centres), shrink);
  MopValue *weights = mop_resize_weight (b, distances, spec->filter, spec->cubic_a);

  if (spec->exclude_outside)
    weights = mop_select (b, is_inside (b, line, neighbours), weights, number (b, 0));
  if (spec->exclude_outside || spec->antialias)
    {
      MopValue *total = mop_reduce_sum (b, weights, MOP_VECTOR (b, 1), TRUE);

      weights = mop_divide (
          b, weights, mop_select (b, mop_equal (b, total, number (b, 0)), number (b, 1), total));
    }
  return mop_weigh_neighbours (b, x, line->axis, neighbours, weights);
}

MopValue *
mop_resample_axis (MopBuilder *b, MopValue *x, const MopResizeSpec *spec, guint index)
{
  Line line = describe_line (b, x, spec, index);
  MopValue *places = locate (b, &line, spec->coordinates);
  MopValue *y = spec->filter == MOP_RESIZE_NEAREST
                    ? take_places (b, x, &line, round_places (b, &line, places, spec->nearest))
                    : filter_line (b, x, &line, places, spec);

  if (spec->coordinates != MOP_RESIZE_CROP)
    return y;

  /* The last place of a region that ends at the edge may round to just past it. */
  MopValue *overshoot = mop_abs (b, mop_subtract (b, places, clamp_inside (b, &line, places)));
  MopValue *inside = mop_less_equal (b, overshoot, mop_affine (b, line.from, 0x1p-22, 0));

  return mop_select (b, mop_along_axis (b, inside, line.axis, mop_rank (x)), y,
                     mop_scalar_like (b, y, spec->outside));
}
