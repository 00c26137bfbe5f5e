/* ONNX's NonMaxSuppression only lists the boxes, by image and class. */
#include "elements/onnxback/lowering.h"

static MopValue *
only_list (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  const MopNonMaxSuppressionAttrs *attrs = node->attrs;
  MopValue *operands[5], *zero = mop_scalar (b, MOP_F32, 0);
  gdouble sigma;

  if (node->n_inputs == 6 && !(mop_value_get_float (MOP_OPERAND (m, 5), &sigma) && sigma == 0))
    return mop_refuse_for_onnx (b, m, "without a soft sigma");
  if (node->n_inputs == 5 && !attrs->sort_result_descending && node->outputs[1].n_uses == 0
      && node->outputs[2].n_uses == 0)
    return mop_decline (m, "ONNX has this form");
  for (guint i = 0; i < 5; i++)
    operands[i] = i < node->n_inputs ? mop_input (node, i) : i == 2 ? mop_index (b, 0) : zero;

  MopValue *rows = mop_build (b, node->op, operands, 5,
                              &(MopNonMaxSuppressionAttrs){ attrs->box_encoding, FALSE, MOP_I64 });
  MopValue *scores = mop_cast (b, mop_gather_nd (b, operands[1], rows, 0), MOP_F32);
  MopValue *count = mop_size (b, rows, 0);
  gboolean has_one_list = mop_size_of (operands[1], 0) == 1 && mop_size_of (operands[1], 1) == 1;

  if (attrs->sort_result_descending && !has_one_list)
    {
      scores = mop_lower_top (b, scores, count, 0, MOP_TOP_MAX);
      rows = mop_take (b, rows, mop_sibling (b, scores, 1), 0);
    }
  return mop_replace_outputs (
      b, node,
      (MopValue *[]){ mop_cast (b, rows, attrs->output_type),
                      MOP_CONCAT (b, 1, mop_cast (b, mop_narrow (b, rows, 1, 0, 2), MOP_F32),
                                  mop_add_axes (b, scores, MOP_INTS (1))),
                      mop_cast (b, mop_as_vector (b, count), attrs->output_type) });
}

MOP_DEFINE_PASS (onnx_suppression, "onnx-suppression",
                 "Take the sorting and the scores out of NonMaxSuppression", MOP_LOWERING,
                 MOP_RULES ({ "NonMaxSuppression", only_list }));
