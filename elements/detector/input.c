/* The Object Detection API resizes each image in a loop, in the scope "Preprocessor". */
#include "elements/detector/detector.h"

#define SCOPE "Preprocessor/"
#define FITTING SCOPE "ResizeToRange/"

/* The number that every @op in @scope has as its first operand, or else -1. */
static gdouble
find_common_operand (MopGraph *graph, MopOp op, const char *scope)
{
  g_autoptr (GPtrArray) nodes = mop_find_in_scope (graph, op, scope);
  gdouble common = -1, number;

  for (guint i = 0; i < nodes->len; i++)
    if (mop_value_is_constant (mop_input (nodes->pdata[i], 0))
        && mop_value_get_float (mop_input (nodes->pdata[i], 0), &number))
      {
        if (common >= 0 && number != common)
          return -1;
        common = number;
      }
  return common;
}

/* The side of the square that images are fitted into and padded to, or 0 if they are not padded.
 * Boxes are then relative to the part that is not padding, so there must be none. */
static gint64
find_square (MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  g_autoptr (GPtrArray) pads = mop_find_in_scope (graph, MOP_OP_Pad, SCOPE);
  gdouble side = find_common_operand (graph, MOP_OP_Subtract, FITTING "sub");

  if (pads->len == 0)
    return 0;
  if (side >= 1 && side <= G_MAXINT32
      && side == find_common_operand (graph, MOP_OP_Divide, FITTING))
    return (gint64)side;
  mop_refuse (b, "the model pads even a square image, and DetectionOutput would count the padding");
  return 0;
}

/* The size that every image is stretched to, or else -1. */
static gint64
find_stretched (MopGraph *graph, gint axis)
{
  g_autoptr (GPtrArray) resizes = mop_find_in_scope (graph, MOP_OP_Interpolate, SCOPE);

  return resizes->len == 1 ? mop_size_of (((MopNode *)resizes->pdata[0])->outputs, axis) : -1;
}

static void
close_sizes (MopBuilder *b, MopNode *input, gint64 height, gint64 width)
{
  MopParameterAttrs attrs = *MOP_ATTRS (input, Parameter);
  gint64 sizes[] = { 1, height, width, 3 };
  MopShapeBuffer shape;

  for (gint i = 0; i < 4; i++)
    if (mop_size_of (input->outputs, i) >= 0)
      sizes[i] = mop_size_of (input->outputs, i);
    else if (sizes[i] < 0)
      mop_refuse (b, "the model resizes images to no fixed size; give one with `input-shape`");
  if (mop_builder_failed (b) || mop_shape_is_static (attrs.shape))
    return;

  mop_shape_buffer_init_sizes (&shape, (MopInts){ sizes, 4 });
  for (gint i = 0; i < 4; i++)
    shape.dims[i] = mop_dim_fresh (shape.dims[i]);
  attrs.shape = mop_shape_of_buffer (&shape);
  mop_set_attrs (b, input, &attrs);
  mop_reinfer (b);
}

/* Passes see through a Squeeze, and so fold what precedes the loop into the first filter. */
static void
squeeze_only_image (MopBuilder *b, MopValue *batch)
{
  for (const MopUse *use = batch->uses; use; use = use->next)
    if (use->user->op == MOP_OP_Gather && mop_rank (batch) == 4 && mop_size_of (batch, 0) == 1
        && mop_shape_equal (use->user->outputs->shape, mop_shape_slice (batch->shape, 1, 4)))
      {
        mop_replace (b, use->user->outputs, mop_drop_axes (b, batch, MOP_INTS (0)));
        return;
      }
}

/* The slices of a loop that runs once are its outputs. */
static void
inline_single_round (MopBuilder *b, MopNode *loop)
{
  MopGraph *body = MOP_ATTRS (loop, Loop)->body;
  gint64 trips, goes_on;

  if (!mop_value_get_int (mop_input (loop, 0), &trips) || trips != 1
      || !mop_value_get_int (mop_input (loop, 1), &goes_on) || !goes_on)
    return;

  g_autofree MopValue **arguments = g_new (MopValue *, loop->n_inputs - 1);
  g_autofree MopValue **results = g_new (MopValue *, loop->n_outputs + 1);

  mop_rely_on (b, mop_input (loop, 0));
  arguments[0] = mop_index (b, 0);
  for (guint i = 2; i < loop->n_inputs; i++)
    arguments[i - 1] = mop_input (loop, i);
  mop_inline (b, body, arguments, results);
  for (guint i = 2; i < loop->n_inputs; i++)
    squeeze_only_image (b, mop_input (loop, i));
  mop_replace_outputs (b, loop, results + 1);
}

static void
drop_idle_resize (MopBuilder *b, MopNode *resize)
{
  MopValue *image = mop_input (resize, 0);

  for (gint i = 0; i < 4; i++)
    if (mop_size_of (image, i) < 0 || mop_size_of (image, i) != mop_size_of (resize->outputs, i))
      return;
  mop_rely_on (b, mop_shape (b, image));
  mop_replace (b, resize->outputs, image);
}

void
mop_drop_idle_resizes (MopBuilder *b, const char *scope)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Interpolate && mop_node_is_in_scope (node, scope))
      drop_idle_resize (b, node);
}

/* The scope takes one image and gives one, both [height, width, channels]. */
static void
drop_fitting (MopBuilder *b, gint64 side)
{
  MopValue *taken = NULL, *given = NULL;

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (mop_node_is_in_scope (node, FITTING))
      {
        if (!taken && node->op == MOP_OP_ShapeOf)
          taken = mop_input (node, 0);
        if (mop_rank (node->outputs) == 3 && mop_dtype_is_float (node->outputs->dtype))
          given = node->outputs;
      }
  if (!taken || !given || mop_rank (taken) != 3 || mop_size_of (taken, 0) != side
      || mop_size_of (taken, 1) != side)
    {
      mop_refuse (b,
                  "the model pads images to a square, so `input-shape` must be [1,%" G_GINT64_FORMAT
                  ",%" G_GINT64_FORMAT ",3]",
                  side, side);
      return;
    }
  mop_rely_on (b, mop_shape (b, taken));
  mop_replace (b, given, taken);
}

void
mop_settle_image (MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopNodes inputs = mop_graph_get_parameters (graph);
  gint64 side = find_square (b);

  if (inputs.n != 1 || mop_rank (inputs.at[0]->outputs) != 4)
    {
      mop_refuse (b, "an SSD must have one input, of shape [batch,height,width,channels]");
      return;
    }
  close_sizes (b, inputs.at[0], side ? side : find_stretched (graph, 2),
               side ? side : find_stretched (graph, 3));
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_Loop)
      {
        g_autoptr (GPtrArray) resizes =
            mop_find_in_scope (MOP_ATTRS (node, Loop)->body, MOP_OP_Interpolate, SCOPE);

        if (resizes->len > 0)
          inline_single_round (b, node);
      }
  if (side)
    drop_fitting (b, side);
  mop_drop_idle_resizes (b, SCOPE);
  mop_reinfer (b);
}
