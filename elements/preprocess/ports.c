#include "elements/preprocess/ports.h"

#include "core/graph/idioms.h"
#include "core/graph/layout.h"
#include "core/graph/port.h"

#include <math.h>

#define NO_AXIS (-1)
#define COLOURS 3

/* An input or output as the graph has it. */
typedef struct
{
  const char *name;
  const char *type; /* for messages */
  MopShapeBuffer shape;
  const char *layout; /* or NULL */
} Port;

static Port
describe_port (MopBuilder *b, const MopNode *node, const char *layout, const MopPortChange *change)
{
  Port port = { mop_port_name (node), mop_type_text (b, node->outputs) };

  mop_shape_buffer_init (&port.shape, node->outputs->shape);
  port.layout = change->source_layout ? change->source_layout : layout;
  if (port.layout && port.shape.rank >= 0 && !mop_layout_fits (port.layout, port.shape.rank))
    mop_fail (b, "the layout %s does not fit '%s', which is %s", port.layout, port.name, port.type);
  return port;
}

static gboolean
need_rank (MopBuilder *b, const Port *port)
{
  if (port->shape.rank == MOP_UNKNOWN_RANK)
    mop_fail (b, "the rank of '%s' is unknown; give the input's shape", port->name);
  return !mop_builder_failed (b);
}

/* Layouts */

/* The Transpose between two layouts of @port, kept in @room; empty after a failure. */
static MopInts
find_order (MopBuilder *b, const Port *port, const char *from, const char *to, gint64 *room)
{
  if (!port->layout)
    mop_fail (b, "'%s' has a target layout but no source layout", port->name);
  else if (need_rank (b, port) && !mop_layout_get_order (from, to, port->shape.rank, room))
    mop_fail (b, "the layouts %s and %s of '%s' do not have the same axes", from, to, port->name);
  return (MopInts){ room, mop_builder_failed (b) ? 0 : port->shape.rank };
}

void
mop_preprocess_output (MopBuilder *b, MopNode *result, const MopPortChange *change)
{
  MopResultAttrs attrs = *MOP_ATTRS (result, Result);
  Port port = describe_port (b, result, attrs.layout, change);
  gint64 room[MOP_MAX_RANK];

  attrs.layout = change->target_layout ? change->target_layout : port.layout;
  if (change->target_layout)
    {
      MopInts order = find_order (b, &port, port.layout, change->target_layout, room);

      mop_set_input (b, result, 0, mop_permute (b, mop_input (result, 0), order));
    }
  mop_set_attrs (b, result, &attrs);
}

/* Channels */

/* With no layout, channels are the one axis of their size, if it is the last or follows the batch.
 * An image of rank 3 may have no batch. */
static gint
guess_channel_axis (MopBuilder *b, const Port *port, gint64 size)
{
  gint rank = port->shape.rank, found = NO_AXIS, matches = 0;

  for (gint axis = rank == 1 || rank == 3 ? 0 : 1; axis < rank; axis++)
    if (mop_dim_is (port->shape.dims[axis], size))
      {
        matches++;
        if (axis <= 1 || axis == rank - 1)
          found = axis;
      }
  if (found != NO_AXIS && matches > 1)
    mop_fail (b, "which axis of '%s', %s, holds the channels is ambiguous; give its `layout`",
              port->name, port->type);
  return found;
}

/* The axis that holds @size channels, or NO_AXIS. */
static gint
find_channel_axis (MopBuilder *b, const Port *port, gint64 size)
{
  MopDim merged;
  gint axis;

  if (!need_rank (b, port))
    return NO_AXIS;
  if (!port->layout)
    return guess_channel_axis (b, port, size);
  axis = mop_layout_find_axis (port->layout, "C", port->shape.rank);
  return axis >= 0 && mop_dim_merge (port->shape.dims[axis], mop_dim (size), &merged) ? axis
                                                                                      : NO_AXIS;
}

/* Whether none of @numbers has become infinite, or zero, in the type of @constant. */
static gboolean
holds (const MopValue *constant, MopFloats numbers)
{
  MopFloats held;

  if (!mop_value_get_floats (constant, &held))
    return FALSE;
  for (guint i = 0; i < held.n; i++)
    if (!isfinite (held.at[i]) || (held.at[i] == 0 && numbers.at[i] != 0))
      return FALSE;
  return TRUE;
}

/* @numbers as an operand for @x: one for each channel, or one for all. */
static MopValue *
per_channel (MopBuilder *b, const Port *port, const MopValue *x, const char *what,
             MopFloats numbers, gint reversed_axis)
{
  gint64 sizes[MOP_MAX_RANK];
  MopValue *operand;
  gint axis;

  if (!mop_dtype_is_float (x->dtype))
    return mop_fail (b, "a %s needs floating point, and the model takes '%s' as %s", what,
                     port->name, port->type);
  operand = mop_float_vector (b, x->dtype, numbers);
  if (!holds (operand, numbers))
    return mop_fail (b, "the %s is out of the range of '%s', which is %s", what, port->name,
                     port->type);
  if (numbers.n == 1)
    return mop_as_scalar (b, operand);

  axis = find_channel_axis (b, port, numbers.n);
  if (axis == NO_AXIS && port->layout)
    return mop_fail (b,
                     "the %s has %u values, and '%s', %s in the layout %s, has no C of that size",
                     what, numbers.n, port->name, port->type, port->layout);
  if (axis == NO_AXIS)
    return mop_fail (b,
                     "the %s has %u values, and '%s', %s, has no obvious axis of that many "
                     "channels; give its `layout`",
                     what, numbers.n, port->name, port->type);

  for (gint i = 0; i < port->shape.rank; i++)
    sizes[i] = i == axis ? numbers.n : 1;
  if (axis == reversed_axis)
    operand = mop_flip (b, operand, 0);
  return mop_reshape (b, operand, mop_vector (b, (MopInts){ sizes, port->shape.rank }), FALSE);
}

/* The user is promised reversal, mean and scale in that order. Reversing last, with the numbers
 * reversed too, gives the same and leaves the reversal where a convolution can absorb it. */
static MopValue *
normalize (MopBuilder *b, const Port *port, MopValue *x, const MopPortChange *change,
           gint reversed_axis)
{
  if (change->mean.n)
    x = mop_subtract (b, x, per_channel (b, port, x, "mean", change->mean, reversed_axis));
  if (change->scale.n)
    x = mop_divide (b, x, per_channel (b, port, x, "scale", change->scale, reversed_axis));
  return reversed_axis == NO_AXIS ? x : mop_flip (b, x, reversed_axis);
}

/* Inputs */

/* A Convert that stands for @input to all its users, and keeps its type when @input changes. Where
 * an integer image is only ever cast to floating point, that cast serves: arithmetic belongs there.
 */
static MopValue *
find_stand_in (MopBuilder *b, MopValue *input)
{
  MopNode *user = input->n_uses == 1 ? input->uses->user : NULL;
  guint first_new_id = mop_graph_get_nodes (input->node->graph).n;
  MopValue *stand_in;

  if (user && user->op == MOP_OP_Convert && !mop_dtype_is_float (input->dtype)
      && mop_dtype_is_float (user->outputs->dtype))
    return user->outputs;
  stand_in = mop_convert (b, input, input->dtype, FALSE);
  mop_replace_older_uses (b, input, stand_in, first_new_id);
  return stand_in;
}

/* Gives @parameter the type and layout that callers have, and returns it in the graph's layout. */
static MopValue *
redeclare (MopBuilder *b, MopNode *parameter, const Port *port, const MopPortChange *change)
{
  MopParameterAttrs attrs = *MOP_ATTRS (parameter, Parameter);
  MopDim dims[MOP_MAX_RANK];
  gint64 room[MOP_MAX_RANK];
  MopInts order = MOP_NO_INTS;

  attrs.element_type = change->dtype ? *change->dtype : attrs.element_type;
  attrs.layout = change->target_layout ? change->target_layout : port->layout;
  if (change->target_layout)
    {
      order = find_order (b, port, change->target_layout, port->layout, room);
      for (guint axis = 0; axis < order.n; axis++)
        dims[order.at[axis]] = attrs.shape.dims[axis];
      attrs.shape = (MopShape){ dims, order.n };
    }
  mop_set_attrs (b, parameter, &attrs);
  return order.n ? mop_permute (b, parameter->outputs, order) : parameter->outputs;
}

/* Frames */

/* Fills @order with the axes that hold an image's batch, channels, height and width. An image of
 * rank 3 counts as having a batch in front. */
static gboolean
find_image_axes (MopShape shape, const char *layout, gint64 order[4])
{
  gint missing = 4 - shape.rank;

  if (missing != 0 && missing != 1)
    return FALSE;
  if (!layout)
    {
      gint64 first = shape.dims[1 - missing].max, last = shape.dims[3 - missing].max;
      gboolean first_fits = first == 1 || first == COLOURS,
               last_fits = last == 1 || last == COLOURS;

      memcpy (order, first_fits ? MOP_INTS (0, 1, 2, 3).at : MOP_INTS (0, 3, 1, 2).at,
              4 * sizeof *order);
      return first_fits != last_fits;
    }
  order[0] = 0 + 1 + 2 + 3;
  for (guint i = 1; i < 4; i++)
    {
      gint axis =
          mop_layout_find_axis (layout, (const char *[]){ "C", "H", "W" }[i - 1], shape.rank);

      if (axis < 0)
        return FALSE;
      order[0] -= order[i] = axis + missing;
    }
  return TRUE;
}

gboolean
mop_input_is_image (const MopNode *parameter, const char *source_layout)
{
  const MopParameterAttrs *attrs = MOP_ATTRS (parameter, Parameter);
  gint64 order[4];

  return find_image_axes (attrs->shape, source_layout ? source_layout : attrs->layout, order);
}

/* Gives @parameter the shape of frames, and returns them as f32 [N,C,H,W]. */
static MopValue *
take_frames (MopBuilder *b, MopNode *parameter, const Port *port, const MopPortChange *change,
             MopInts order, const MopDim image[4])
{
  MopParameterAttrs attrs = *MOP_ATTRS (parameter, Parameter);
  gboolean has_batch = port->shape.rank == 4, any_size = change->frames->resize != MOP_RESIZE_NONE;
  MopDim height = any_size ? mop_dim_any () : image[2],
         width = any_size ? mop_dim_any () : image[3];
  MopDim dims[4];
  MopValue *x;

  if (change->frames->color == MOP_COLOR_NONE)
    {
      for (guint i = 0; i < 4; i++)
        dims[order.at[i]] = i == 2 ? height : i == 3 ? width : image[i];
      attrs.shape = (MopShape){ dims + !has_batch, port->shape.rank };
      mop_set_attrs (b, parameter, &attrs);
      x = mop_cast (b, redeclare (b, parameter, port, change), MOP_F32);
      return mop_permute (b, has_batch ? x : mop_add_axes (b, x, MOP_INTS (0)), order);
    }

  if (change->target_layout)
    mop_fail (b, "frames in a `color` are always NHWC, so '%s' takes no target layout", port->name);
  mop_frame_shape (b, change->frames->color, image[0], height, width, dims);
  attrs.shape = (MopShape){ dims, 4 };
  attrs.element_type = change->dtype ? *change->dtype : MOP_U8;
  attrs.layout = "[N,H,W,C]";
  mop_set_attrs (b, parameter, &attrs);
  return mop_frame_decode (b, parameter->outputs, change->frames->color,
                           mop_dim_is_static (image[1]) ? image[1].min : COLOURS);
}

/* Like redeclare(), for an input that is to take frames and give pixels of @dtype. */
static MopValue *
redeclare_as_frames (MopBuilder *b, MopNode *parameter, const Port *port,
                     const MopPortChange *change, MopDType dtype)
{
  gint missing = 4 - port->shape.rank;
  gint64 order[4], back[4];
  MopDim image[4];

  if (!find_image_axes (mop_shape_of_buffer (&port->shape), port->layout, order))
    return mop_fail (b, "'%s', %s, is not clearly an image; give its `layout`", port->name,
                     port->type);
  for (guint i = 0; i < 4; i++)
    {
      image[i] = order[i] < missing ? mop_dim (1) : port->shape.dims[order[i] - missing];
      back[order[i]] = i;
    }

  MopValue *x = take_frames (b, parameter, port, change, (MopInts){ order, 4 }, image);

  if (change->frames->resize != MOP_RESIZE_NONE)
    x = mop_dim_is_static (image[2]) && mop_dim_is_static (image[3])
            ? mop_frame_resize (b, x, change->frames, image[2].min, image[3].min)
            : mop_fail (b, "'%s', %s, has no size to `resize` to; give one with `input-shape`",
                        port->name, port->type);
  if (dtype == MOP_I8)
    mop_refuse (b,
                "'%s' takes signed bytes, which are not pixels; cut the model after they are "
                "dequantized, with `input`",
                port->name);
  if (!mop_dtype_is_float (dtype))
    x = mop_round (b, dtype == MOP_U8 ? mop_clamp (b, x, 0, G_MAXUINT8) : x,
                   MOP_ROUND_HALF_TO_EVEN);
  x = mop_permute (b, x, (MopInts){ back, 4 });
  return missing ? mop_drop_axes (b, x, MOP_INTS (0)) : x;
}

/* Normalization */

/* Its integers are codes, which a mean and a scale were applied to before they were rounded. */
static gboolean
is_quantized (const MopValue *input)
{
  MOP_FOREACH_USE (use, input)
    if (use->user->origin.op
        && g_ascii_strncasecmp (use->user->origin.op, "dequantize", strlen ("dequantize")) == 0)
      return TRUE;
  return FALSE;
}

/* A mean image is part of the graph already, and the scale follows it as it does any mean. Returns
 * the scale that is still to be applied. */
static MopFloats
scale_after_mean_image (MopBuilder *b, const Port *port, const MopValue *input, MopFloats scale)
{
  MopNode *user = NULL;

  MOP_FOREACH_USE (use, input)
    if (use->user->op == MOP_OP_Subtract
        && g_strcmp0 (use->user->origin.op, MOP_ORIGIN_MEAN_IMAGE) == 0)
      user = use->user;
  if (!user)
    return scale;

  guint first_new_id = mop_graph_get_nodes (user->graph).n;
  MopValue *scaled =
      normalize (b, port, user->outputs, &(MopPortChange){ .scale = scale }, NO_AXIS);

  mop_replace_older_uses (b, user->outputs, scaled, first_new_id);
  return (MopFloats){ NULL, 0 };
}

gboolean
mop_preprocess_input (MopBuilder *b, MopNode *parameter, const MopPortChange *change)
{
  Port port = describe_port (b, parameter, MOP_ATTRS (parameter, Parameter)->layout, change);
  MopDType own_type = parameter->outputs->dtype;

  if ((change->mean.n || change->scale.n) && is_quantized (parameter->outputs))
    mop_fail (b,
              "'%s', %s, is quantized, so it is normalized already; leave out `mean` and `scale`",
              port.name, port.type);

  MopValue *old = find_stand_in (b, parameter->outputs);
  gboolean may_be_image = port.layout || port.shape.rank >= 3 || port.shape.rank < 0;
  gint reversed_axis =
      change->reverse_channels && may_be_image ? find_channel_axis (b, &port, COLOURS) : NO_AXIS;
  MopValue *x =
      mop_cast (b,
                change->frames ? redeclare_as_frames (b, parameter, &port, change, own_type)
                               : redeclare (b, parameter, &port, change),
                old->dtype);
  MopPortChange rest = *change;

  rest.scale = scale_after_mean_image (b, &port, old, change->scale);
  mop_replace (b, old, normalize (b, &port, x, &rest, reversed_axis));
  return reversed_axis != NO_AXIS;
}
