/* An op on quantized tensors becomes DEQUANTIZE, the op on real numbers, and QUANTIZE. So each op
 * is translated once, every named tensor keeps its type, and the runtime finds the pattern from
 * which it makes integer kernels. */
#include "frontend/tflite/reader.h"

static void
add_step (MopRawGraph *graph, const char *op, const MopTfliteTensor *tensor, MopRawTensor *from,
          MopRawTensor *to)
{
  MopRawNode *node = mop_raw_add_node (graph, tensor->raw->name, op, 1, 1);

  node->inputs[0] = from;
  node->data = tensor->grid;
  mop_raw_set_output (graph, node, 0, to);
}

static MopRawTensor *
add_real (MopRawGraph *graph, const MopTfliteTensor *tensor)
{
  MopRawTensor *real = mop_raw_add_tensor (graph, NULL);

  mop_raw_declare (graph, real, MOP_F32, tensor->raw->shape);
  return real;
}

static MopRawTensor *
real_operand (MopRawGraph *graph, MopTfliteTensor *tensor)
{
  if (!tensor->real)
    {
      tensor->real = add_real (graph, tensor);
      add_step (graph, "DEQUANTIZE", tensor, tensor->raw, tensor->real);
    }
  return tensor->real;
}

static MopRawTensor *
real_result (MopRawGraph *graph, const MopTfliteTensor *tensor)
{
  MopRawTensor *real = add_real (graph, tensor);

  add_step (graph, "QUANTIZE", tensor, real, tensor->raw);
  return real;
}

static gboolean
get_single (MopTensor *numbers, gdouble *number)
{
  return numbers && numbers->count == 1
         && mop_tensor_read_as (numbers, MOP_F64, 0, 1, number, NULL);
}

static gboolean
same_number (MopTensor *a, MopTensor *b)
{
  gdouble x, y;

  return get_single (a, &x) && get_single (b, &y) && x == y;
}

/* Then moving the real numbers is the same as moving the integers, and leaves the pattern whole. */
static gboolean
share_grid (const MopTfliteTensor *a, const MopTfliteTensor *b)
{
  return a && b && a->grid && b->grid && same_number (a->grid->scale, b->grid->scale)
         && same_number (a->grid->zero_point, b->grid->zero_point);
}

/* The first dynamic-range models declared their signed weights as u8. */
static gboolean
has_misdeclared_weights (const MopRawNode *node, MopTfliteTensor *const *inputs)
{
  for (guint i = 1; i < node->n_inputs && inputs[0] && !inputs[0]->grid; i++)
    if (inputs[i] && inputs[i]->grid && inputs[i]->grid->dtype == MOP_U8)
      return TRUE;
  return FALSE;
}

void
mop_tflite_connect (MopRawGraph *graph, MopRawNode *node, MopTfliteManner manner,
                    MopTfliteTensor *const *inputs, MopTfliteTensor *const *outputs)
{
  gboolean on_reals = manner == MOP_TFLITE_COMPUTES
                      || (manner == MOP_TFLITE_MOVES && node->n_inputs > 0 && node->n_outputs > 0
                          && share_grid (inputs[0], outputs[0]));
  gboolean is_suspect = on_reals && has_misdeclared_weights (node, inputs);

  for (guint i = 0; i < node->n_inputs; i++)
    if (inputs[i])
      node->inputs[i] =
          on_reals && inputs[i]->grid ? real_operand (graph, inputs[i]) : inputs[i]->raw;
  for (guint i = 0; i < node->n_outputs; i++)
    if (outputs[i])
      {
        if (is_suspect && outputs[i]->raw->dtype == MOP_F32)
          mop_tflite_refuse_tensor (graph, outputs[i]->raw,
                                    "dynamic-range weights of type u8 are not supported");
        mop_raw_set_output (graph, node, i,
                            on_reals && outputs[i]->grid ? real_result (graph, outputs[i])
                                                         : outputs[i]->raw);
      }
}
