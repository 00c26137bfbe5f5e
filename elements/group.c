/* `middle`, `back` and `onnxback`: the elements that run a group of passes. */
#include "elements/group.h"

#include "core/files/location.h"
#include "core/graph/provenance.h"
#include "core/pipeline/define.h"
#include "core/pipeline/delivery.h"
#include "elements/guards/guard.h"
#include "elements/passes.h"
#include "serializer/text/save.h"

typedef struct
{
  MopTransform parent;
  char *enable, *disable, *dump_dir;
  gint64 max_rewrites;
  gboolean verify_each;
  gboolean static_shape; /* a property of `middle` alone */
  char *target;          /* and one of `back` */
  GPtrArray *passes;     /* those that run, once the element has started */
} MopGroup;

typedef MopTransformClass MopGroupClass;

GType mop_group_get_type (void);
G_DEFINE_ABSTRACT_TYPE (MopGroup, mop_group, MOP_TYPE_TRANSFORM)

/* Choosing the passes */

/* Adds the passes that a list such as "a,b" names to @set. */
static gboolean
read_list (const char *group, const char *list, GHashTable *set, GError **error)
{
  g_auto (GStrv) names = g_strsplit (list ? list : "", ",", -1);

  for (char **name = names; *name; name++)
    if (*g_strstrip (*name) != '\0' && !g_str_equal (*name, "all"))
      {
        const MopPassInfo *pass = mop_passes_lookup (group, *name, error);

        if (!pass)
          return FALSE;
        g_hash_table_add (set, (gpointer)pass);
      }
    else if (**name != '\0')
      g_hash_table_add (set, NULL);
  return TRUE;
}

static gboolean
is_chosen (const MopPassInfo *pass, const MopTarget *target, GHashTable *enabled,
           GHashTable *disabled)
{
  const MopFault *fault = mop_pass_get_fault (pass);

  if (!pass->function && !pass->rules)
    return FALSE;
  if (g_hash_table_contains (enabled, pass))
    return TRUE;
  /* 'all' speaks of the optimizations, so a guard yields only to its own name. */
  if (fault)
    return mop_target_has_fault (target, fault) && !g_hash_table_contains (disabled, pass);
  if (pass->mandatory)
    return TRUE;
  return !g_hash_table_contains (disabled, pass) && !g_hash_table_contains (disabled, NULL)
         && (!pass->disabled || g_hash_table_contains (enabled, NULL));
}

static void
mop_group_clear (MopElement *element)
{
  g_clear_pointer (&((MopGroup *)element)->passes, g_ptr_array_unref);
}

static gboolean
mop_group_start (MopElement *element, GError **error)
{
  MopGroup *self = (MopGroup *)element;
  const char *group = MOP_ELEMENT_GET_CLASS (element)->name;
  g_autoptr (GHashTable) enabled = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) disabled = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) all = mop_passes_in_order (group, error);
  MopTarget target;

  if (!all || !mop_target_parse (&target, self->target, error)
      || !read_list (group, self->enable, enabled, error)
      || !read_list (group, self->disable, disabled, error))
    return FALSE;
  if (self->static_shape && !read_list (group, "static-shape", enabled, error))
    return FALSE;
  mop_group_clear (element);
  self->passes = g_ptr_array_new ();
  for (guint i = 0; i < all->len; i++)
    {
      const MopPassInfo *pass = all->pdata[i];
      gboolean is_needed = pass->mandatory && !mop_pass_get_fault (pass);

      if (g_hash_table_contains (disabled, pass)
          && (is_needed || g_hash_table_contains (enabled, pass)))
        {
          g_set_error (error, MOP_ERROR, MOP_ERROR_USAGE, "pass '%s' cannot be disabled: %s",
                       pass->name, is_needed ? "the output would not load" : "it is enabled too");
          return FALSE;
        }
      if (is_chosen (pass, &target, enabled, disabled))
        g_ptr_array_add (self->passes, (gpointer)pass);
    }
  return TRUE;
}

gboolean
mop_is_group (MopElement *element)
{
  return G_TYPE_CHECK_INSTANCE_TYPE (element, mop_group_get_type ());
}

const GPtrArray *
mop_group_plan (MopElement *group, gint64 *max_rewrites, GError **error)
{
  *max_rewrites = ((MopGroup *)group)->max_rewrites;
  return mop_group_start (group, error) ? ((MopGroup *)group)->passes : NULL;
}

/* Running them */

static gboolean
dump (MopGroup *self, MopGraph *graph, guint number, const char *stage, GError **error)
{
  if (!self->dump_dir)
    return TRUE;

  g_autofree char *model =
      g_path_get_basename (mop_graph_get_source (graph) ? mop_graph_get_source (graph) : "graph");
  const char *part = mop_graph_get_part_name (graph);
  g_autofree char *name =
      g_strdup_printf ("%s%s%s.%s-%02u-%s.mop", model, part ? "." : "", part ? part : "",
                       MOP_ELEMENT_GET_CLASS (self)->name, number, stage);
  g_autofree char *folder = mop_location_to_path (self->dump_dir, error);
  g_autofree char *text = folder ? mop_graph_to_text (graph, MOP_TEXT_WEIGHTS_RANDOM, error) : NULL;

  if (!text)
    return FALSE;

  g_autofree char *path = g_build_filename (folder, g_strdelimit (name, "/", '_'), NULL);
  g_autofree char *start = mop_text_spell_start (NULL);
  return mop_element_save_text (MOP_ELEMENT (self), graph, path, text, start, error);
}

static gboolean
mop_group_transform (MopTransform *transform, MopGraph *graph, GError **error)
{
  MopGroup *self = (MopGroup *)transform;
  MopElement *element = MOP_ELEMENT (transform);
  gint64 budget = self->max_rewrites < 0 ? G_MAXINT64 : self->max_rewrites;
  MopPassOptions options = {
    .rewrites_left = budget,
    .verify = self->verify_each || g_getenv ("MOP_VERIFY"),
    .cancellable = mop_element_get_cancellable (element),
  };

  if ((options.verify && !mop_graph_verify (graph, error))
      || !dump (self, graph, 0, "start", error))
    return FALSE;
  for (guint i = 0; i < self->passes->len; i++)
    {
      const MopPassInfo *pass = self->passes->pdata[i];
      const MopFault *fault = mop_pass_get_fault (pass);
      gint64 started = g_get_monotonic_time (), before = options.rewrites_left;

      if (!pass->mandatory && mop_graph_get_part_kind (graph) == MOP_PART_KIND_AUXILIARY)
        continue;
      options.n_edits = 0;
      if (!mop_run_pass (pass, graph, &options, error))
        return FALSE;
      if (fault && fault->only_on == MOP_WITHOUT_VNNI)
        mop_graph_get_provenance (graph)->slowed_layers += options.n_edits;
      mop_element_post_info (element, "%s: %.2f ms, %" G_GINT64_FORMAT " rewrites, %u nodes",
                             pass->name,
                             (gdouble)(g_get_monotonic_time () - started) / G_TIME_SPAN_MILLISECOND,
                             before - options.rewrites_left, mop_graph_get_nodes (graph).n);
      if (!dump (self, graph, i + 1, pass->name, error))
        return FALSE;
    }
  return TRUE;
}

static const MopElementInfo group_info = {
  .parts = MOP_PARTS_ALL,
  .start = mop_group_start,
  .clear = mop_group_clear,
  MOP_PROPS (
      MOP_PROP_STRING (MopGroup, enable, NULL, "Passes to turn on, separated by commas, or 'all'"),
      MOP_PROP_STRING (MopGroup, disable, NULL,
                       "Passes to turn off, separated by commas, or 'all'"),
      MOP_PROP_STRING (MopGroup, dump_dir, NULL,
                       "A folder in which to save the graph as text after each pass"),
      MOP_PROP_INT (MopGroup, max_rewrites, -1, G_MAXINT64, -1,
                    "Stop optimizing after this many rewrites; -1 for no limit"),
      MOP_PROP_BOOL (MopGroup, verify_each, FALSE,
                     "Check the graph after each pass, as MOP_VERIFY=1 does")),
};

static void
mop_group_class_init (MopGroupClass *klass)
{
  mop_element_class_install (klass, &group_info);
  klass->transform = mop_group_transform;
}

static void
mop_group_init (MopGroup *self)
{
}

typedef MopGroup MopMiddle;
typedef MopGroup MopBack;
typedef MopGroup MopOnnxBack;

MOP_DEFINE_ELEMENT (MopMiddle, mop_middle, MopGroup, mop_group_get_type (), , "middle",
                    "Normalize, fuse and simplify a graph", .accepts = "graph/front",
                    .produces = "graph/middle",
                    MOP_PROPS (MOP_PROP_BOOL (MopMiddle, static_shape, FALSE,
                                              "Fold everything that depends only on static input "
                                              "shapes, so that the model cannot be reshaped")))
MOP_DEFINE_ELEMENT (
    MopBack, mop_back, MopGroup, mop_group_get_type (), , "back",
    "Lower a graph to the ops that the IR can hold", .accepts = "graph/middle",
    .produces = "graph/back",
    MOP_PROPS (MOP_PROP_STRING (
        MopBack, target, "default",
        "Where the IR will run, which selects the guards: 'default' for anywhere, a list "
        "such as '2026.5+,vnni,f32', or 'none' for no guards")))
MOP_DEFINE_ELEMENT (MopOnnxBack, mop_onnx_back, MopGroup, mop_group_get_type (), , "onnxback",
                    "Lower a graph to the ops that ONNX can hold", .accepts = "graph/middle",
                    .produces = "graph/onnx")
