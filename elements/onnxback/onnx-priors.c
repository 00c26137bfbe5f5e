/* Prior boxes: the same few boxes around the centre of each cell. At static sizes they fold. */
#include "elements/onnxback/lowering.h"

#include <math.h>

/* Ratios closer than this are one. */
#define RATIO_SLACK 1e-6
#define MAX_BOXES_PER_CELL (1 << 16)

typedef struct
{
  GArray *corners; /* four for each box, from the centre */
  GArray *limits;  /* for each corner, how far it may lie outside the image */
  gdouble step_w, step_h, offset;
  gboolean relative; /* sizes and steps are in heights of the image, and a step of -1 in rows */
  gboolean clip;
  MopFloats variance;
} Cell;

static void
cell_clear (Cell *self)
{
  g_array_unref (self->corners);
  g_array_unref (self->limits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Cell, cell_clear)

static Cell
cell_new (gdouble offset, gboolean clip, MopFloats variance)
{
  return (Cell){ g_array_new (FALSE, FALSE, sizeof (gdouble)),
                 g_array_new (FALSE, FALSE, sizeof (gdouble)), .offset = offset, .clip = clip,
                 .variance = variance };
}

static void
add_box (Cell *self, gdouble x, gdouble y, gdouble width, gdouble height, gboolean inside)
{
  const gdouble corners[] = { x - width / 2, y - height / 2, x + width / 2, y + height / 2 };
  const gdouble limits[] = { inside ? 0 : -INFINITY, inside ? 0 : -INFINITY, inside ? 1 : INFINITY,
                             inside ? 1 : INFINITY };

  g_array_append_vals (self->corners, corners, 4);
  g_array_append_vals (self->limits, limits, 4);
}

static MopValue *
as_rows (MopBuilder *b, const GArray *numbers)
{
  return mop_reshape (
      b, mop_float_vector (b, MOP_F32, (MopFloats){ (gdouble *)numbers->data, numbers->len }),
      MOP_VECTOR (b, -1, 4), FALSE);
}

static MopValue *
entry (MopBuilder *b, MopValue *list, gint64 index)
{
  return mop_take (b, mop_cast (b, list, MOP_I64), mop_index (b, index), 0);
}

/* The centres along one axis, in pixels, in the places of that axis' two corners. */
static MopValue *
centres (MopBuilder *b, const MopMatch *m, const Cell *cell, gint axis)
{
  gdouble given = axis == 0 ? cell->step_h : cell->step_w;
  gint measured = cell->relative && given != 0 ? 0 : axis;
  MopValue *image = mop_cast (b, entry (b, MOP_OPERAND (m, 1), measured), MOP_F32);
  MopValue *step =
      given <= 0
          ? mop_divide (b, image, mop_cast (b, entry (b, MOP_OPERAND (m, 0), measured), MOP_F32))
      : cell->relative ? mop_affine (b, image, given, 0)
                       : mop_scalar (b, MOP_F32, given);
  MopValue *places =
      mop_cast (b, mop_iota (b, entry (b, MOP_OPERAND (m, 0), axis), MOP_I64), MOP_F32);

  places = mop_multiply (b, mop_affine (b, places, 1, cell->offset), step);
  return mop_multiply (b, mop_along_axis (b, places, axis, 4),
                       mop_float_vector (b, MOP_F32, MOP_FLOATS (axis, !axis, axis, !axis)));
}

static MopValue *
spread (MopBuilder *b, const MopMatch *m, const Cell *cell, gboolean has_limits)
{
  MopValue *image = mop_cast (b, MOP_OPERAND (m, 1), MOP_F32), *boxes = as_rows (b, cell->corners);

  if (cell->relative)
    boxes = mop_multiply (b, boxes, mop_narrow (b, image, 0, 0, 1));
  boxes = mop_add (b, mop_add (b, centres (b, m, cell, 0), centres (b, m, cell, 1)), boxes);
  boxes = mop_divide (b, boxes, mop_take (b, image, MOP_VECTOR (b, 1, 0, 1, 0), 0));
  if (has_limits)
    {
      MopValue *limits = as_rows (b, cell->limits);

      boxes = MOP_CONCAT (b, -1, mop_narrow (b, mop_maximum (b, boxes, limits), -1, 0, 2),
                          mop_narrow (b, mop_minimum (b, boxes, limits), -1, 2, 4));
    }
  if (cell->clip)
    boxes = mop_maximum (b, mop_minimum (b, boxes, mop_scalar (b, MOP_F32, 1)),
                         mop_scalar (b, MOP_F32, 0));

  MopValue *variances =
      mop_float_vector (b, MOP_F32, cell->variance.n > 0 ? cell->variance : MOP_FLOATS (0.1));
  MopValue *flat = MOP_VECTOR (b, 1, -1);

  variances = mop_broadcast (b, variances, mop_size_range (b, boxes, 0, 4), MOP_BROADCAST_NUMPY);
  return mop_materialize (b, MOP_CONCAT (b, 0, mop_reshape (b, boxes, flat, FALSE),
                                         mop_reshape (b, variances, flat, FALSE)));
}

static void
add_ratio (GArray *ratios, gdouble ratio)
{
  for (guint i = 0; i < ratios->len; i++)
    if (fabs (g_array_index (ratios, gdouble, i) - ratio) < RATIO_SLACK)
      return;
  g_array_append_val (ratios, ratio);
}

/* A grid of @density by @density boxes over a square of @size. */
static void
add_dense_boxes (Cell *cell, gdouble size, gint64 density, gdouble ratio)
{
  gdouble shift = floor (size / (gdouble)density), first = shift / 2 - floor (size / 2);

  for (gint64 i = 0; i < density * density && cell->corners->len / 4 <= MAX_BOXES_PER_CELL; i++)
    add_box (cell, first + (gdouble)(i % density) * shift,
             first + floor ((gdouble)i / (gdouble)density) * shift, size * sqrt (ratio),
             size / sqrt (ratio), TRUE);
}

static void
add_sized_boxes (Cell *cell, const MopPriorBoxAttrs *attrs, guint index, MopFloats ratios)
{
  gdouble size = attrs->min_size.at[index],
          base = attrs->min_size.at[attrs->scale_all_sizes ? index : 0];
  gdouble larger = index < attrs->max_size.n ? sqrt (size * attrs->max_size.at[index]) : 0;
  gboolean has_ratios = attrs->scale_all_sizes || index + 1 == attrs->min_size.n;

  add_box (cell, 0, 0, size, size, FALSE);
  if (larger > 0 && attrs->min_max_aspect_ratios_order)
    add_box (cell, 0, 0, larger, larger, FALSE);
  for (guint i = 1; i < ratios.n && has_ratios; i++)
    add_box (cell, 0, 0, base * sqrt (ratios.at[i]), base / sqrt (ratios.at[i]), FALSE);
  if (larger > 0 && !attrs->min_max_aspect_ratios_order)
    add_box (cell, 0, 0, larger, larger, FALSE);
}

static MopValue *
prior_box (MopBuilder *b, const MopMatch *m)
{
  const MopPriorBoxAttrs *attrs = MOP_ROOT_ATTRS (m, PriorBox);
  g_auto (Cell) cell =
      cell_new (attrs->step == 0 ? 0.5 : attrs->offset, attrs->clip, attrs->variance);
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (gdouble));

  if (attrs->density.n != attrs->fixed_size.n
      || (attrs->fixed_size.n > 0 && !attrs->scale_all_sizes))
    return mop_refuse_for_onnx (b, m, "with a density for each fixed size, in pixels");
  cell.step_w = cell.step_h = attrs->step;
  cell.relative = !attrs->scale_all_sizes;
  add_ratio (list, 1);
  for (guint i = 0; i < attrs->aspect_ratio.n; i++)
    {
      add_ratio (list, attrs->aspect_ratio.at[i]);
      if (attrs->flip)
        add_ratio (list, 1 / attrs->aspect_ratio.at[i]);
    }

  MopFloats ratios = { (gdouble *)list->data, list->len };
  MopFloats dense_ratios = attrs->fixed_ratio.n > 0 ? attrs->fixed_ratio : ratios;

  for (guint i = 0; i < attrs->fixed_size.n; i++)
    for (guint k = 0; k < dense_ratios.n; k++)
      add_dense_boxes (&cell, attrs->fixed_size.at[i], (gint64)attrs->density.at[i],
                       dense_ratios.at[k]);
  for (guint i = 0; i < attrs->min_size.n && cell.corners->len / 4 <= MAX_BOXES_PER_CELL; i++)
    add_sized_boxes (&cell, attrs, i, ratios);
  if (cell.corners->len / 4 > MAX_BOXES_PER_CELL)
    return mop_refuse_for_onnx (b, m, "with at most 65,536 boxes at each position");
  return spread (b, m, &cell, attrs->fixed_size.n > 0);
}

static MopValue *
clustered (MopBuilder *b, const MopMatch *m)
{
  const MopPriorBoxClusteredAttrs *attrs = MOP_ROOT_ATTRS (m, PriorBoxClustered);
  g_auto (Cell) cell = cell_new (attrs->offset, attrs->clip, attrs->variance);

  cell.step_w = attrs->step_w != 0 ? attrs->step_w : attrs->step;
  cell.step_h = attrs->step_h != 0 ? attrs->step_h : attrs->step;
  for (guint i = 0; i < attrs->width.n; i++)
    add_box (&cell, 0, 0, attrs->width.at[i], attrs->height.at[i], FALSE);
  return spread (b, m, &cell, FALSE);
}

MOP_DEFINE_PASS (onnx_priors, "onnx-priors", "Compute prior boxes with plain arithmetic",
                 MOP_LOWERING,
                 MOP_RULES ({ "PriorBox", prior_box }, { "PriorBoxClustered", clustered }));
