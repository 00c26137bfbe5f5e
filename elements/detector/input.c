/* The Object Detection API resizes each image in a loop, in the scope "Preprocessor". */
#include "elements/detector/detector.h"

#define SCOPE "Preprocessor/"
#define FITTING "ResizeToRange/"

/* As many as the frontends may add by unrolling. */
#define MAX_UNROLLED_NODES 2000000

/* The least constant that an @op in @scope has as its first operand, or else -1. */
static gint64
find_least_operand (MopGraph *graph, MopOp op, const char *scope)
{
  g_autoptr (GPtrArray) nodes = mop_find_in_scope (graph, op, scope);
  gdouble least = -1, number;

  for (guint i = 0; i < nodes->len; i++)
    if (mop_value_is_constant (mop_input (nodes->pdata[i], 0))
        && mop_value_get_float (mop_input (nodes->pdata[i], 0), &number) && number >= 1
        && number <= G_MAXINT32 && (least < 0 || number < least))
      least = number;
  return (gint64)least;
}

/* What images are stretched to, or padded to, or the least that they are fitted to; else -1. */
static gint64
find_size (MopGraph *graph, gint axis)
{
  g_autoptr (GPtrArray) resizes = mop_find_in_scope (graph, MOP_OP_Interpolate, SCOPE);
  gint64 size =
      resizes->len == 1 ? mop_size_of (((MopNode *)resizes->pdata[0])->outputs, axis) : -1;
  gint64 padded = find_least_operand (graph, MOP_OP_Subtract, FITTING "sub");
  gint64 fitted = find_least_operand (graph, MOP_OP_Divide, FITTING);

  return padded > 0 ? padded : fitted > 0 ? fitted : size;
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

/* A loop over the images carries nothing from one to the next, and never stops early. */
static gboolean
count_images (const MopNode *loop, gint64 *count)
{
  const MopLoopAttrs *attrs = MOP_ATTRS (loop, Loop);
  const MopValue *goes_on = mop_input (mop_graph_get_results (attrs->body).at[0], 0);
  gint64 truth;

  return attrs->n_carried == 0 && mop_value_get_int (mop_input (loop, 0), count) && *count > 0
         && mop_value_get_int (mop_input (loop, 1), &truth) && truth
         && mop_value_get_int (goes_on, &truth) && truth;
}

static void
unroll (MopBuilder *b, MopNode *loop)
{
  MopGraph *body = MOP_ATTRS (loop, Loop)->body;
  gint64 count;

  if (!count_images (loop, &count))
    return;
  if (count > MAX_UNROLLED_NODES / mop_graph_get_nodes (body).n)
    {
      mop_fail_with (b,
                     g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                                  "a batch of %" G_GINT64_FORMAT " images takes more than %d nodes",
                                  count, MAX_UNROLLED_NODES));
      return;
    }

  g_autofree MopValue **arguments = g_new (MopValue *, loop->n_inputs - 1);
  g_autofree MopValue **results = g_new (MopValue *, loop->n_outputs + 1);
  g_autofree MopValue **slices = g_new (MopValue *, loop->n_outputs * count);

  mop_builder_continue_from (b, loop);
  mop_rely_on (b, mop_input (loop, 0));
  for (guint i = 2; i < loop->n_inputs; i++)
    arguments[i - 1] = mop_input (loop, i);
  for (gint64 image = 0; image < count; image++)
    {
      arguments[0] = mop_index (b, image);
      mop_inline (b, body, arguments, results);
      for (guint i = 0; i < loop->n_outputs; i++)
        slices[i * count + image] = results[i + 1];
    }
  for (guint i = 0; i < loop->n_outputs; i++)
    results[i] = count == 1 ? slices[i] : mop_concat (b, slices + i * count, count, 0);
  mop_replace_outputs (b, loop, results);
}

void
mop_unroll_loops (MopBuilder *b)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Loop)
      unroll (b, node);
  mop_reinfer (b);
}

static void
unroll_resizing (MopBuilder *b, MopNode *loop)
{
  g_autoptr (GPtrArray) resizes =
      mop_find_in_scope (MOP_ATTRS (loop, Loop)->body, MOP_OP_Interpolate, SCOPE);

  if (resizes->len == 0)
    return;
  unroll (b, loop);
  for (guint i = 2; i < loop->n_inputs; i++)
    squeeze_only_image (b, mop_input (loop, i));
}

/* Whether the image is upright or too long follows from its size. */
static void
decide_fitting (MopBuilder *b, MopNode *choice)
{
  gint64 truth;

  if (!mop_value_get_int (mop_input (choice, 0), &truth))
    return;
  mop_rely_on (b, mop_input (choice, 0));
  mop_take_branch (b, choice, truth != 0);
}

/* @result is @image resized or padded. */
static void
drop_if_idle (MopBuilder *b, MopValue *result, MopValue *image)
{
  if (!mop_shape_is_static (image->shape) || mop_rank (image) != mop_rank (result))
    return;
  for (gint i = 0; i < mop_rank (image); i++)
    if (mop_size_of (image, i) != mop_size_of (result, i))
      return;
  mop_rely_on (b, mop_shape (b, image));
  mop_replace (b, result, image);
}

void
mop_drop_idle_resizes (MopBuilder *b, const char *scope)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Interpolate && mop_node_is_in_scope (node, scope))
      drop_if_idle (b, node->outputs, mop_input (node, 0));
}

/* The channels are taken apart, padded one by one, and stacked. */
static void
drop_idle_padding (MopBuilder *b, MopNode *stack)
{
  static const MopOp steps[] = { MOP_OP_Concat, MOP_OP_Unsqueeze, MOP_OP_Pad, MOP_OP_Squeeze,
                                 MOP_OP_Split };
  MopValue *image = stack->outputs;

  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    if (mop_value_is (image, steps[i]))
      image = mop_input (image->node, 0);
    else
      return;
  drop_if_idle (b, stack->outputs, image);
}

void
mop_settle_image (MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  MopNodes inputs = mop_graph_get_parameters (graph);

  if (inputs.n != 1 || mop_rank (inputs.at[0]->outputs) != 4)
    {
      mop_refuse (b, "the model must have one input, of shape [batch,height,width,channels]");
      return;
    }
  close_sizes (b, inputs.at[0], find_size (graph, 2), find_size (graph, 3));
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_Loop)
      unroll_resizing (b, node);
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_If && mop_node_is_in_scope (node, FITTING))
      decide_fitting (b, node);
  mop_reinfer (b);
  mop_drop_idle_resizes (b, SCOPE);
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_Concat && mop_node_is_in_scope (node, FITTING))
      drop_idle_padding (b, node);
    else if (node->op == MOP_OP_Pad && mop_node_is_in_scope (node, SCOPE)
             && mop_rank (node->outputs) > 2)
      drop_if_idle (b, node->outputs, mop_input (node, 0));
  mop_reinfer (b);
}

void
mop_refuse_padding (MopBuilder *b)
{
  g_autoptr (GPtrArray) pads = mop_find_in_scope (mop_builder_get_graph (b), MOP_OP_Pad, SCOPE);

  if (pads->len > 0)
    mop_refuse (b, "the model pads an image of this size, and DetectionOutput would count the "
                   "padding: give an `input-shape` that needs none, such as a square");
}
