/* Copying things into the arena of a graph. */
#include "core/graph/private.h"

gpointer
mop_graph_alloc (MopGraph *self, gsize size)
{
  return mop_arena_alloc (&self->arena, size);
}

gpointer
mop_graph_memdup (MopGraph *self, gconstpointer data, gsize size)
{
  return mop_arena_memdup (&self->arena, data, size);
}

const char *
mop_graph_strdup (MopGraph *self, const char *text)
{
  return mop_arena_strdup (&self->arena, text);
}

MopTensor *
mop_graph_keep (MopGraph *self, MopTensor *tensor)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tensors_lock);

  if (tensor)
    g_ptr_array_add (self->tensors, tensor);
  return tensor;
}

MopShape
mop_graph_copy_shape (MopGraph *self, MopShape shape)
{
  shape.dims =
      mop_graph_memdup (self, shape.dims, CLAMP (shape.rank, 0, MOP_MAX_RANK) * sizeof (MopDim));
  return shape;
}

static void
adopt_attr (MopGraph *self, MopAttrKind kind, MopAttr *attr)
{
  const char **strings;

  switch (kind)
    {
    case MOP_ATTR_BOOL:
      attr->boolean = attr->boolean != FALSE;
      break;
    case MOP_ATTR_STRING:
      attr->string = mop_graph_strdup (self, attr->string);
      break;
    case MOP_ATTR_INTS:
      attr->ints.at = mop_graph_memdup (self, attr->ints.at, attr->ints.n * sizeof (gint64));
      break;
    case MOP_ATTR_FLOATS:
      attr->floats.at = mop_graph_memdup (self, attr->floats.at, attr->floats.n * sizeof (gdouble));
      break;
    case MOP_ATTR_STRINGS:
      strings = mop_graph_alloc (self, attr->strings.n * sizeof (char *));
      for (guint i = 0; i < attr->strings.n; i++)
        strings[i] = mop_graph_strdup (self, attr->strings.at[i]);
      attr->strings.at = strings;
      break;
    case MOP_ATTR_SHAPE:
      attr->shape = mop_graph_copy_shape (self, attr->shape);
      break;
    case MOP_ATTR_TENSOR:
      if (attr->tensor)
        mop_graph_keep (self, mop_tensor_ref (attr->tensor));
      break;
    case MOP_ATTR_BODY:
      if (attr->body)
        g_ptr_array_add (self->bodies, g_object_ref (attr->body));
      break;
    default:
      break;
    }
}

gpointer
mop_graph_copy_attrs (MopGraph *self, MopOp op, gconstpointer attrs)
{
  const MopOpInfo *info = mop_op_info (op);
  gsize size = info->n_attrs * sizeof (MopAttr);
  MopAttr *copy =
      attrs || size == 0 ? mop_graph_memdup (self, attrs, size) : mop_graph_alloc (self, size);

  for (guint i = 0; i < info->n_attrs; i++)
    adopt_attr (self, info->attrs[i].kind, &copy[i]);
  return copy;
}
