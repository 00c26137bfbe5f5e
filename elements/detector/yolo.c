/* Ends each head of a YOLO with a RegionYolo, which takes and gives channels first. */
#include "elements/detector/detector.h"

#include <math.h>

/* An entry point is the node after a head, by which `mo` names the output. Some configs give the
 * head's own bias, which must not be lost. */
static MopValue *
find_head (MopBuilder *b, const char *entry_point, const MopNode **namesake)
{
  MopValue *entry = mop_find_named (mop_builder_get_graph (b), entry_point), *before = entry;

  if (!entry)
    {
      mop_fail (b, "the config's entry point '%s' is not a node of the model", entry_point);
      return NULL;
    }
  while (before->node->n_inputs > 0 && g_strcmp0 (before->node->origin.name, entry_point) == 0)
    before = mop_input (before->node, 0);
  *namesake = before->node;
  if (mop_value_is (entry, MOP_OP_Reshape) || mop_rank (entry) != 4)
    return before;
  if (!mop_value_is (entry, MOP_OP_Add))
    *namesake = entry->node;
  return entry;
}

/* For a head that is as high or as wide as it has channels. */
static gboolean
comes_from_convolution (const MopValue *head)
{
  while (mop_node_has (head->node, MOP_ELEMENTWISE))
    head = mop_input (head->node, 0);
  return mop_value_is (head, MOP_OP_Convolution);
}

/* The original YOLO ends in a dense layer, with the classes and the boxes of each cell of a square
 * grid. Darknet applies no function to it, and RegionYolo takes only images. */
static gboolean
is_dense (const MopDetectorConfig *config, const MopValue *head)
{
  if (config->kind != MOP_DETECTOR_YOLO || config->do_softmax || mop_rank (head) != 2
      || mop_size_of (head, 1) <= 0)
    return FALSE;

  gint64 cell = config->classes + config->num * (config->coords + 1);
  gdouble side = sqrt ((gdouble)mop_size_of (head, 1) / (gdouble)cell);

  return side == floor (side);
}

static MopValue *
add_region (MopBuilder *b, const MopDetectorConfig *config, const GArray *mask, MopValue *head)
{
  gint64 boxes = config->do_softmax ? config->num : mask->len;
  gint64 channels = boxes * (config->coords + 1 + config->classes);
  const MopRegionYoloAttrs attrs = {
    .coords = config->coords,
    .classes = config->classes,
    .num = config->num,
    .do_softmax = config->do_softmax,
    .mask = { (const gint64 *)(gpointer)mask->data, mask->len },
    .axis = 1,
    .end_axis = 3,
    .anchors = { (const gdouble *)(gpointer)config->anchors->data, config->anchors->len },
  };

  if (mop_rank (head) == 4 && mop_size_of (head, 3) == channels && !comes_from_convolution (head))
    head = mop_permute (b, head, MOP_INTS (0, 3, 1, 2));
  else if (mop_rank (head) != 4 || mop_size_of (head, 1) != channels)
    return mop_fail (b,
                     "the head is %s, but the config's %" G_GINT64_FORMAT
                     " boxes of %" G_GINT64_FORMAT " classes need an image of %" G_GINT64_FORMAT
                     " channels",
                     mop_type_text (b, head), boxes, config->classes, channels);
  return mop_build (b, MOP_OP_RegionYolo, &head, 1, &attrs);
}

void
mop_replace_yolo (MopBuilder *b, const MopDetectorConfig *config)
{
  MopGraph *graph = mop_builder_get_graph (b);
  gboolean at_outputs = config->kind == MOP_DETECTOR_YOLO;
  guint n = at_outputs ? mop_graph_get_results (graph).n : config->heads->len;
  g_autofree MopValue **regions = g_new (MopValue *, n);
  g_autofree MopStrings *names = g_new (MopStrings, n);
  g_auto (GStrv) texts = g_new0 (char *, 2 * n + 1);

  for (guint i = 0; i < n; i++)
    {
      const MopYoloHead *row = &g_array_index (config->heads, MopYoloHead, at_outputs ? 0 : i);
      const MopNode *namesake = at_outputs ? mop_graph_get_results (graph).at[i] : NULL;

      mop_builder_set_origin (b, NULL, NULL);

      MopValue *head =
          at_outputs ? mop_input (namesake, 0) : find_head (b, row->entry_point, &namesake);

      if (mop_builder_failed (b))
        return;

      const char *name = mop_node_get_name (namesake);
      g_autofree char *stem = g_strdup (name ? name : "head");

      if (g_str_has_suffix (stem, ":0"))
        stem[strlen (stem) - 2] = '\0';
      texts[2 * i] = g_strconcat (stem, "/YoloRegion", NULL);
      texts[2 * i + 1] = g_strconcat (texts[2 * i], ":0", NULL);
      names[i] = (MopStrings){ (const char *const *)&texts[2 * i], 2 };
      mop_builder_set_origin (b, texts[2 * i], NULL);
      regions[i] = is_dense (config, head) ? head : add_region (b, config, row->mask, head);
    }
  mop_replace_results (b, regions, names, n);
}
