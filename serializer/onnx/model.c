/* From Mop's graph to the nodes and constants that are written. */
#include "serializer/onnx/model.h"

#include "serializer/common/repeats.h"
#include "serializer/onnx/spell.h"

typedef struct
{
  guint opset;
  const MopOnnxNode *newest; /* that needs it; NULL if a port's type does */
  const MopOnnxNode *faulty; /* the first */
} Needs;

static void
need_opset (Needs *needs, guint opset, const MopOnnxNode *node)
{
  if (opset > needs->opset)
    *needs = (Needs){ opset, node, needs->faulty };
}

static gboolean
is_live (const MopOnnxNode *node)
{
  for (guint i = 0; i < node->n_outputs; i++)
    if (node->outputs[i].live)
      return TRUE;
  return FALSE;
}

/* Lists the constant that @use reads in the model, or a copy of it in the body @graph. */
static void
keep_constant (MopOnnxModel *self, MopOnnxGraph *graph, MopOnnxValue **use)
{
  MopTensor *tensor = (*use)->constant;

  if (graph != &self->graph && tensor->count <= MOP_SMALL_COUNT
      && mop_dtype_bits (tensor->dtype) >= 8 && mop_tensor_get_data (tensor, NULL))
    {
      *use = MOP_ONNX_NEW (&self->net, MopOnnxValue, 1);
      **use = (MopOnnxValue){ tensor->dtype, graph, .constant = tensor, .next = graph->constants };
      graph->constants = *use;
    }
  else if (!(*use)->live)
    g_ptr_array_add (self->constants, *use);
}

/* Drops the nodes that lead to no output, and lists the constants of the others, the last first. */
static void
sweep (MopOnnxModel *self, MopOnnxGraph *graph, Needs *needs)
{
  for (MopOnnxNode *node = graph->last; node; node = node->previous)
    {
      if (!is_live (node))
        {
          *(node->previous ? &node->previous->next : &graph->first) = node->next;
          *(node->next ? &node->next->previous : &graph->last) = node->previous;
          continue;
        }
      if (!node->fault && !mop_onnx_type_code (node->outputs->dtype))
        node->fault = "ONNX lacks the type of its result";
      needs->faulty = node->fault ? node : needs->faulty;
      need_opset (needs, MAX (node->since, mop_onnx_type_since (node->outputs->dtype)), node);
      for (const MopOnnxAttr *attr = node->attrs; attr; attr = attr->next)
        if (attr->kind == MOP_ONNX_GRAPH)
          sweep (self, attr->graph, needs);
      for (guint i = node->n_inputs; i-- > 0;)
        if (node->inputs[i])
          {
            if (node->inputs[i]->constant)
              keep_constant (self, graph, &node->inputs[i]);
            node->inputs[i]->live = TRUE;
            need_opset (needs, mop_onnx_type_since (node->inputs[i]->dtype), node);
          }
    }
}

static void
clear_net (MopOnnxModel *self)
{
  mop_arena_clear (&self->net.arena);
  g_clear_pointer (&self->net.tensors, g_ptr_array_unref);
  g_clear_pointer (&self->constants, g_ptr_array_unref);
}

static gboolean
spell (MopOnnxModel *self, guint opset, Needs *needs, GError **error)
{
  MopNodes parameters = mop_graph_get_parameters (self->source);
  g_autofree MopOnnxValue **inputs = g_new (MopOnnxValue *, parameters.n);
  MopOnnxNet *net = &self->net;

  clear_net (self);
  *net = (MopOnnxNet){
    .tensors = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_tensor_unref),
    .opset = opset,
    .graph = &self->graph,
  };
  *needs = (Needs){ opset };
  self->constants = g_ptr_array_new ();
  self->graph = (MopOnnxGraph){ .inputs = MOP_ONNX_NEW (net, MopOnnxPort, parameters.n),
                                .n_inputs = parameters.n };
  for (guint i = 0; i < parameters.n; i++)
    {
      const MopValue *parameter = parameters.at[i]->outputs;

      inputs[i] = mop_onnx_new_input (net, &self->graph, parameter->dtype);
      self->graph.inputs[i] = (MopOnnxPort){ inputs[i], parameter->shape };
      need_opset (needs, mop_onnx_type_since (parameter->dtype), NULL);
    }
  mop_onnx_spell_graph (net, &self->graph, self->source, inputs);
  if (!mop_onnx_name_ports (self, error))
    return FALSE;
  sweep (self, &self->graph, needs);
  return TRUE;
}

static gboolean
check_needs (const Needs *needs, guint opset, GError **error)
{
  const MopOnnxNode *node = needs->faulty ? needs->faulty : needs->newest;

  if (!needs->faulty && needs->opset == opset)
    return TRUE;

  g_autofree char *place = node && node->source ? mop_node_describe (node->source)
                                                : g_strdup ("the type of an input or output");

  if (needs->faulty)
    g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED, "%s cannot be written as ONNX: %s", place,
                 node->fault);
  else
    g_set_error (error, MOP_ERROR, MOP_ERROR_UNSUPPORTED, "%s needs `opset=%u` or newer, not %u",
                 place, needs->opset, opset);
  return FALSE;
}

/* Of the constants with the same bytes, type and shape, keeps the first. */
static gboolean
merge_constants (MopOnnxModel *self, const MopWork *work, GError **error)
{
  guint n = self->constants->len;
  g_autofree MopOnnxValue **all = g_new (MopOnnxValue *, n);
  g_autofree MopTensor **tensors = g_new (MopTensor *, n);
  g_autofree guint *originals = g_new (guint, n);
  /* For each constant that is kept, the next with the same bytes; 0 for none. */
  g_autofree guint *next = g_new0 (guint, n);

  for (guint i = 0; i < n; i++)
    tensors[i] = (all[i] = self->constants->pdata[n - 1 - i])->constant;
  if (!mop_find_repeats (tensors, n, originals, work, error))
    return FALSE;
  g_ptr_array_set_size (self->constants, 0);
  for (guint i = 0, k; i < n; i++)
    {
      for (k = originals[i]; tensors[k]->dtype != tensors[i]->dtype
                             || !mop_ints_equal (tensors[k]->shape, tensors[i]->shape);
           k = next[k])
        next[k] = next[k] ? next[k] : i;
      if (k == i)
        g_ptr_array_add (self->constants, all[i]);
      else
        all[i]->twin = all[k];
    }
  return TRUE;
}

MopOnnxModel *
mop_onnx_model_new (MopGraph *graph, const char *name, guint opset, const MopWork *work,
                    GError **error)
{
  g_autoptr (MopOnnxModel) self = g_new0 (MopOnnxModel, 1);
  Needs needs = { opset ? opset : MOP_ONNX_OLDEST_OPSET };

  self->source = g_object_ref (graph);
  self->name = g_strdup (name && *name ? name : "model");
  self->body = g_string_new (NULL);
  do
    if (!spell (self, needs.opset, &needs, error))
      return NULL;
  while (opset == 0 && needs.opset > self->net.opset);
  if (!check_needs (&needs, self->net.opset, error) || !merge_constants (self, work, error))
    return NULL;
  mop_onnx_give_names (self);
  mop_onnx_encode_graph (self, self->body);
  return g_steal_pointer (&self);
}

void
mop_onnx_model_free (MopOnnxModel *self)
{
  clear_net (self);
  g_string_free (self->body, TRUE);
  g_free (self->name);
  g_object_unref (self->source);
  g_free (self);
}

guint
mop_onnx_model_get_opset (const MopOnnxModel *self)
{
  return self->net.opset;
}
