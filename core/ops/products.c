#include <math.h>

#include "core/graph/idioms.h"
#include "core/ops/infer.h"

/* MatMul and its kin */

static MopShape
batch_of (MopShape shape)
{
  return shape.rank == MOP_UNKNOWN_RANK ? shape : mop_shape_slice (shape, 0, shape.rank - 2);
}

static gboolean
product_shape (MopBuilder *b, const MopNode *node, gboolean transpose_x, gboolean transpose_y,
               MopShapeBuffer *shape)
{
  const MopValue *x = mop_input (node, 0), *y = mop_input (node, 1);
  MopDim inner;

  if (!mop_check_same_dtype (b, node, 1, 0) || !mop_check_rank (b, node, 0, 1, MOP_MAX_RANK)
      || !mop_check_rank (b, node, 1, 1, MOP_MAX_RANK))
    return FALSE;
  if (!mop_dim_merge (mop_dim_of (x, transpose_x && mop_rank (x) > 1 ? -2 : -1),
                      mop_dim_of (y, !transpose_y && mop_rank (y) > 1 ? -2 : -1), &inner)
      || !mop_shape_broadcast (batch_of (x->shape), batch_of (y->shape), shape))
    return mop_infer_fail (b, node, "%s%s cannot be multiplied by %s%s", mop_type_text (b, x),
                           transpose_x ? " transposed" : "", mop_type_text (b, y),
                           transpose_y ? " transposed" : "");
  if (mop_rank (x) > 1)
    mop_shape_buffer_append (shape, mop_dim_of (x, transpose_x ? -1 : -2));
  if (mop_rank (y) > 1)
    mop_shape_buffer_append (shape, mop_dim_of (y, transpose_y ? -2 : -1));
  return TRUE;
}

static void
matmul_infer (MopBuilder *b, MopNode *node)
{
  const MopMatMulAttrs *attrs = MOP_ATTRS (node, MatMul);
  MopShapeBuffer shape;

  if (product_shape (b, node, attrs->transpose_a, attrs->transpose_b, &shape))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
}

/* Sets the output to a product to which operand 2, if there is one, is added. */
static void
output_with_addend (MopBuilder *b, MopNode *node, MopShape product)
{
  const MopValue *addend = mop_input (node, 2);
  MopShapeBuffer sum;

  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, product);
  if (addend && mop_check_same_dtype (b, node, 2, 0)
      && !(mop_shape_broadcast (product, addend->shape, &sum)
           && mop_shape_merge (product, mop_shape_of_buffer (&sum), &sum)))
    mop_infer_fail (b, node, "%s cannot be added to the product %s", mop_type_text (b, addend),
                    mop_type_text (b, &node->outputs[0]));
}

static void
gemm_infer (MopBuilder *b, MopNode *node)
{
  const MopGemmAttrs *attrs = MOP_ATTRS (node, Gemm);
  MopShapeBuffer shape;

  if (!mop_check_rank (b, node, 0, 2, 2) || !mop_check_rank (b, node, 1, 2, 2)
      || !product_shape (b, node, attrs->transpose_a, attrs->transpose_b, &shape))
    return;
  if (!mop_dtype_is_float (mop_input (node, 0)->dtype)
      && (attrs->alpha != trunc (attrs->alpha) || attrs->beta != trunc (attrs->beta)))
    mop_refuse (b, "a product of integers cannot be scaled by a fraction");
  output_with_addend (b, node,
                      MOP_SHAPE (mop_dim_of (mop_input (node, 0), attrs->transpose_a ? 1 : 0),
                                 mop_dim_of (mop_input (node, 1), attrs->transpose_b ? 0 : 1)));
}

static MopValue *
gemm_lower (MopBuilder *b, const MopNode *node)
{
  const MopGemmAttrs *attrs = MOP_ATTRS (node, Gemm);
  MopValue *c = mop_input (node, 2);
  MopValue *product = mop_matmul (b, mop_input (node, 0), mop_input (node, 1), attrs->transpose_a,
                                  attrs->transpose_b);

  product = mop_affine (b, product, attrs->alpha, 0);
  return c && attrs->beta != 0 ? mop_add (b, product, mop_affine (b, c, attrs->beta, 0)) : product;
}

static void
fully_connected_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *weights = mop_input (node, 1);
  gint64 out_size = MOP_ATTRS (node, FullyConnected)->out_size;
  MopShapeBuffer shape;

  if (!mop_check_rank (b, node, 1, 2, 2) || !product_shape (b, node, FALSE, TRUE, &shape))
    return;
  if (mop_size_of (weights, 0) != out_size)
    mop_infer_fail (b, node, "the weights %s do not give %" G_GINT64_FORMAT " outputs",
                    mop_type_text (b, weights), out_size);
  output_with_addend (b, node, mop_shape_of_buffer (&shape));
}

static MopValue *
fully_connected_lower (MopBuilder *b, const MopNode *node)
{
  MopValue *product = mop_matmul (b, mop_input (node, 0), mop_input (node, 1), FALSE, TRUE);

  return node->n_inputs > 2 ? mop_add (b, product, mop_input (node, 2)) : product;
}

static void
attention_infer (MopBuilder *b, MopNode *node)
{
  const MopValue *value = mop_input (node, 2);
  MopShapeBuffer scores, shape;
  MopDim n_keys;

  for (guint i = 0; i < 3; i++)
    if (!mop_check_rank (b, node, i, 3, MOP_MAX_RANK) || !mop_check_same_dtype (b, node, i, 0))
      return;
  if (!product_shape (b, node, FALSE, TRUE, &scores))
    return;

  MopShape weights = mop_shape_of_buffer (&scores);

  if (!mop_dim_merge (mop_shape_dim (weights, -1), mop_dim_of (value, -2), &n_keys)
      || !mop_shape_broadcast (batch_of (weights), batch_of (value->shape), &shape))
    {
      mop_infer_fail (b, node, "the values %s do not match the keys %s", mop_type_text (b, value),
                      mop_type_text (b, mop_input (node, 1)));
      return;
    }
  mop_shape_buffer_append (&shape, mop_shape_dim (weights, -2));
  mop_shape_buffer_append (&shape, mop_dim_of (value, -1));
  mop_infer_output (b, node, 0, value->dtype, mop_shape_of_buffer (&shape));
}

/* Einsum */

typedef struct
{
  MopDim sizes[G_MAXINT8 + 1]; /* by letter */
  guint counts[G_MAXINT8 + 1];
  MopShapeBuffer ellipsis;
} Subscripts;

static gboolean
read_term (Subscripts *s, const char *term, MopShape shape)
{
  const char *dots = strstr (term, "...");
  gint n_letters = (gint)strlen (term) - (dots ? 3 : 0), axis = 0;

  if (shape.rank != MOP_UNKNOWN_RANK && (dots ? shape.rank < n_letters : shape.rank != n_letters))
    return FALSE;
  for (const char *c = term; *c; c++)
    if (c == dots)
      {
        gint end = axis + shape.rank - n_letters;

        if (!mop_shape_broadcast (mop_shape_of_buffer (&s->ellipsis),
                                  shape.rank < 0 ? shape : mop_shape_slice (shape, axis, end),
                                  &s->ellipsis))
          return FALSE;
        axis = end;
        c += 2;
      }
    else if (g_ascii_isalpha (*c))
      {
        MopDim size = mop_shape_dim (shape, axis++), *known = &s->sizes[(guchar)*c];

        if (!mop_dim_broadcast (s->counts[(guchar)*c]++ > 0 ? *known : mop_dim (1), size, known))
          return FALSE;
      }
    else
      return FALSE;
  return TRUE;
}

/* With no @term the result has the ellipsis and then, in order, the letters that occur once. */
static gboolean
read_result (const Subscripts *s, const char *term, MopShapeBuffer *shape)
{
  mop_shape_buffer_init (shape, term ? MOP_SCALAR_SHAPE : mop_shape_of_buffer (&s->ellipsis));
  for (guint letter = 0; !term && letter < G_N_ELEMENTS (s->counts); letter++)
    if (s->counts[letter] == 1)
      mop_shape_buffer_append (shape, s->sizes[letter]);
  for (const char *c = term; c && *c; c++)
    if (g_str_has_prefix (c, "..."))
      {
        mop_shape_buffer_extend (shape, mop_shape_of_buffer (&s->ellipsis));
        c += 2;
      }
    else if (g_ascii_isalpha (*c) && s->counts[(guchar)*c] > 0)
      mop_shape_buffer_append (shape, s->sizes[(guchar)*c]);
    else
      return FALSE;
  return TRUE;
}

static void
einsum_infer (MopBuilder *b, MopNode *node)
{
  const char *written = MOP_ATTRS (node, Einsum)->equation;
  g_autoptr (GString) equation = g_string_new (written);

  g_string_replace (equation, " ", "", 0);

  g_auto (GStrv) sides = g_strsplit (equation->str, "->", 2);
  g_auto (GStrv) terms = g_strsplit (sides[0] ? sides[0] : "", ",", -1);
  guint n_terms = g_strv_length (terms);
  gboolean fits = MAX (n_terms, 1) == node->n_inputs;
  Subscripts subscripts = { 0 };
  MopShapeBuffer shape;

  for (guint i = 0; i < node->n_inputs && fits; i++)
    fits = mop_check_same_dtype (b, node, i, 0)
           && read_term (&subscripts, n_terms > 0 ? terms[i] : "", mop_input (node, i)->shape);
  if (fits && read_result (&subscripts, sides[0] ? sides[1] : NULL, &shape))
    mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, mop_shape_of_buffer (&shape));
  else
    mop_infer_fail (b, node, "the equation '%s' does not fit the operands", equation->str);
}

#include "core/ops/define.h"

#include "core/ops/products.def"
