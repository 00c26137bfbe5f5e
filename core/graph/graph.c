/* The graph object and its memory. */
#include "core/graph/private.h"

G_DEFINE_FINAL_TYPE (MopGraph, mop_graph, G_TYPE_OBJECT)

static void
mop_graph_finalize (GObject *object)
{
  MopGraph *self = MOP_GRAPH (object);

  g_free (self->name);
  g_free (self->source);
  g_clear_object (&self->model_file);
  g_tree_unref (self->metadata);
  g_free (self->live_bodies);
  g_byte_array_unref (self->ops);
  g_ptr_array_unref (self->nodes);
  g_ptr_array_unref (self->parameters);
  g_ptr_array_unref (self->results);
  g_ptr_array_unref (self->tensors);
  g_ptr_array_unref (self->bodies);
  g_atomic_rc_box_release (self->budget);
  mop_arena_clear (&self->arena);
  g_mutex_clear (&self->tensors_lock);
  G_OBJECT_CLASS (mop_graph_parent_class)->finalize (object);
}

static void
mop_graph_class_init (MopGraphClass *class)
{
  G_OBJECT_CLASS (class)->finalize = mop_graph_finalize;
}

static gint
compare_keys (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

static void
mop_graph_init (MopGraph *self)
{
  self->metadata = g_tree_new_full (compare_keys, NULL, g_free, g_free);
  self->nodes = g_ptr_array_new ();
  self->ops = g_byte_array_new ();
  self->parameters = g_ptr_array_new ();
  self->results = g_ptr_array_new ();
  self->tensors = g_ptr_array_new_with_free_func ((GDestroyNotify)mop_tensor_unref);
  self->bodies = g_ptr_array_new_with_free_func (g_object_unref);
  g_mutex_init (&self->tensors_lock);
  mop_graph_open_budget (self);
}

MopGraph *
mop_graph_new (const char *name)
{
  MopGraph *self = g_object_new (MOP_TYPE_GRAPH, NULL);

  mop_graph_set_name (self, name);
  return self;
}

MopGraph *
mop_graph_new_body (MopGraph *outer)
{
  MopGraph *self = mop_graph_new (NULL);

  mop_graph_share_budget (self, outer);
  return self;
}

static void
set_string (char **field, const char *text)
{
  char *copy = g_strdup (text);

  g_free (*field);
  *field = copy;
}

const char *
mop_graph_get_name (MopGraph *self)
{
  g_return_val_if_fail (MOP_IS_GRAPH (self), NULL);
  return self->name ? self->name : "";
}

void
mop_graph_set_name (MopGraph *self, const char *name)
{
  g_return_if_fail (MOP_IS_GRAPH (self));
  set_string (&self->name, name);
}

const char *
mop_graph_get_source (MopGraph *self)
{
  g_return_val_if_fail (MOP_IS_GRAPH (self), NULL);
  return self->source;
}

void
mop_graph_set_source (MopGraph *self, const char *source)
{
  g_return_if_fail (MOP_IS_GRAPH (self));
  set_string (&self->source, source);
}

void
mop_graph_set_metadata (MopGraph *self, const char *key, const char *value)
{
  g_return_if_fail (MOP_IS_GRAPH (self) && key && value);
  g_tree_replace (self->metadata, g_strdup (key), g_strdup (value));
}

const char *
mop_graph_get_metadata (MopGraph *self, const char *key)
{
  g_return_val_if_fail (MOP_IS_GRAPH (self) && key, NULL);
  return g_tree_lookup (self->metadata, key);
}

const char **
mop_graph_list_metadata (MopGraph *self)
{
  g_return_val_if_fail (MOP_IS_GRAPH (self), NULL);

  const char **keys = g_new0 (const char *, g_tree_nnodes (self->metadata) + 1), **key = keys;

  for (GTreeNode *entry = g_tree_node_first (self->metadata); entry;
       entry = g_tree_node_next (entry))
    *key++ = g_tree_node_key (entry);
  return keys;
}

/* The arena */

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
