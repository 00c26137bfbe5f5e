/* Works out the rank of an input from what reads it, as the runtime cannot compile without one. */
#include "frontend/tf/reader.h"

static const struct
{
  gint rank;
  guint n_operands; /* the first ones have it */
  const char *ops;
} demands[] = {
  { 4, 1,
    "Conv2D DepthwiseConv2dNative MaxPool MaxPoolV2 AvgPool MaxPoolWithArgmax LRN ResizeBilinear "
    "ResizeNearestNeighbor ResizeBicubic CropAndResize DepthToSpace SpaceToDepth "
    "ExtractImagePatches FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3" },
  { 5, 1, "Conv3D MaxPool3D AvgPool3D" },
  { 2, 2, "MatMul" },
  { 0, 3, "Range LoopCond" },
};

#define KEEPS_RANK                                                                                 \
  "Identity StopGradient Cast BiasAdd Relu Relu6 LeakyRelu Elu Sigmoid Tanh Neg Abs Floor Round "  \
  "Sqrt Square Exp Log ClipByValue Pad PadV2 MirrorPad Transpose ReverseV2 Tile Slice "            \
  "SpaceToBatchND FakeQuantWithMinMaxVars FakeQuantWithMinMaxArgs Switch Enter "                   \
  "NextIteration Exit LogicalNot"
#define BROADCASTS                                                                                 \
  "Add AddV2 Sub Mul RealDiv Div FloorDiv Pow Maximum Minimum Less LessEqual Greater "             \
  "GreaterEqual "                                                                                  \
  "Equal NotEqual LogicalAnd LogicalOr"
/* Their second operand has an entry for each axis of the first. */
#define LISTS_AXES "Transpose Pad PadV2 MirrorPad Tile Slice"

/* The rank that operand @index must have for @node to have an output of rank @result, or -1. */
static gint
demand (const MopRawNode *node, guint index, gint result)
{
  const MopTensor *other =
      node->n_inputs > 1 && index < 2 ? mop_tf_get_literal (node->inputs[!index]) : NULL;

  for (guint i = 0; i < G_N_ELEMENTS (demands); i++)
    if (index < demands[i].n_operands && mop_is_among (node->op, demands[i].ops))
      return demands[i].rank;

  if (mop_is_among (node->op, index == 1 ? "Switch" : index == 0 ? "If StatelessIf" : ""))
    return 0;
  if (index == 0 && other && other->shape.n > 0 && mop_is_among (node->op, LISTS_AXES))
    return other->shape.at[0] <= MOP_MAX_RANK ? (gint)other->shape.at[0] : -1;
  if (index == 0 && mop_is_among (node->op, KEEPS_RANK))
    return result;
  if (index == 1 && g_str_has_prefix (node->op, "Resize"))
    return 1;
  if (mop_is_among (node->op, index == 0 ? "ExpandDims Pack" : "Pack"))
    return MAX (result - 1, -1);
  if (mop_is_among (node->op, index + 1 < node->n_inputs ? "ConcatV2 Merge" : "Merge"))
    return result;
  if (result == 0 || (other && (gint)other->shape.n < result))
    return mop_is_among (node->op, BROADCASTS) ? result : -1;
  return -1;
}

static gboolean
lacks_a_rank (const MopRawGraph *graph)
{
  for (guint i = 0; i < graph->inputs->len; i++)
    if (((MopRawPort *)graph->inputs->pdata[i])->tensor->shape.rank < 0)
      return TRUE;
  return FALSE;
}

/* The rank of each tensor of @graph, or -1. A node is looked at again when one of its outputs gets
 * a rank, which happens once. */
static const gint *
demand_ranks (const MopRawGraph *graph, GHashTable *known, guint depth)
{
  g_autoptr (GPtrArray) pending = NULL;
  gint *ranks = g_hash_table_lookup (known, graph);

  if (ranks || depth > MOP_MAX_NESTING)
    return ranks;
  pending = g_ptr_array_copy (graph->nodes, NULL, NULL);
  ranks = g_new (gint, graph->tensors->len + 1);
  for (guint i = 0; i < graph->tensors->len; i++)
    ranks[i] = -1;
  g_hash_table_insert (known, (gpointer)graph, ranks);

  while (pending->len > 0)
    {
      const MopRawNode *node = g_ptr_array_steal_index_fast (pending, pending->len - 1);
      const MopRawGraph *callee = mop_tf_get_function (node, "f");
      const gint *inner = callee ? demand_ranks (callee, known, depth + 1) : NULL;
      gint result = -1;

      /* Only a Switch passes a rank on through a second output. */
      for (guint k = 0; k < MIN (node->n_outputs, 2); k++)
        result = MAX (result, node->outputs[k] ? ranks[node->outputs[k]->index] : -1);
      for (guint k = 0; k < node->n_inputs; k++)
        {
          const MopRawTensor *input = node->inputs[k];

          if (ranks[input->index] >= 0)
            continue;
          ranks[input->index] = inner && k < callee->inputs->len
                                    ? inner[((MopRawPort *)callee->inputs->pdata[k])->tensor->index]
                                    : demand (node, k, result);
          if (ranks[input->index] >= 0 && input->producer && input->producer->n_outputs <= 2)
            g_ptr_array_add (pending, input->producer);
        }
    }
  return ranks;
}

void
mop_tf_deduce_ranks (MopRawGraph *graph)
{
  g_autoptr (GHashTable) known = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  const gint *ranks;

  if (!lacks_a_rank (graph))
    return;
  ranks = demand_ranks (graph, known, 0);
  for (guint i = 0; i < graph->inputs->len; i++)
    {
      MopRawTensor *tensor = ((MopRawPort *)graph->inputs->pdata[i])->tensor;
      MopShapeBuffer shape;

      if (tensor->shape.rank >= 0 || ranks[tensor->index] < 0 || !tensor->has_dtype)
        continue;
      mop_shape_buffer_init_rank (&shape, ranks[tensor->index]);
      mop_raw_declare (graph, tensor, tensor->dtype, mop_shape_of_buffer (&shape));
    }
}
