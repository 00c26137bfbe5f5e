/* Two faults of OpenVINO with the operands of NonMaxSuppression. */
#include "elements/guards/guard.h"

/* Room for this many boxes of each class costs little. */
#define MODEST_COUNT 65536

static MopValue *
change_operand (MopBuilder *b, MopNode *node, guint index, MopValue *operand)
{
  MopValue *first = mop_rebuild_with_input (b, node, index, operand), *outputs[3];

  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++)
    outputs[i] = mop_sibling (b, first, i);
  return mop_replace_outputs (b, node, outputs);
}

/* It compiles the op only if it can see that a box is four numbers. Behind a Slice with computed
 * bounds it sees less than Mop does. */
static MopValue *
state_size (MopBuilder *b, const MopMatch *m)
{
  MopValue *boxes = mop_bound (m, "boxes");

  if (mop_shape_is_static (boxes->shape)
      || (mop_size_of (boxes, 2) == 4 && mop_value_is (boxes, MOP_OP_Reshape)
          && mop_value_is_constant (mop_input (boxes->node, 1))))
    return NULL;
  return change_operand (b, mop_root (m), 0, mop_reshape (b, boxes, MOP_VECTOR (b, 0, 0, 4), TRUE));
}

/* Exporters ask for 2^63 - 1 boxes, and it makes room for as many as it is asked. */
static MopValue *
limit_count (MopBuilder *b, const MopMatch *m)
{
  MopValue *boxes = mop_bound (m, "boxes"), *most = mop_bound (m, "most");
  gint64 known;

  if (mop_value_is (most, MOP_OP_Minimum)
      || (mop_value_get_int (most, &known) && known <= MAX (mop_size_of (boxes, 1), MODEST_COUNT)))
    return NULL;
  return change_operand (b, mop_root (m), 2,
                         mop_minimum (b, mop_cast (b, most, MOP_I64), mop_size (b, boxes, 1)));
}

MOP_DEFINE_GUARD (
    boxes, "guard-boxes",
    "Give NonMaxSuppression boxes of a static size, and ask for no more than there are",
    MOP_FAULT ("NonMaxSuppression does not compile unless the size of a box is static, and makes "
               "room for all the boxes that it is asked for."),
    MOP_RULES ({ "NonMaxSuppression(boxes, ...)", state_size },
               { "NonMaxSuppression(boxes, _, most, ...)", limit_count }));
