#include "elements/detector/detector.h"

#include "core/files/location.h"
#include "core/pipeline/define.h"

#include <math.h>

/* A pipeline.config takes a few kilobytes, and the detector's settings come first. */
#define MAX_PIPELINE_CONFIG (1 << 20)

typedef struct
{
  MopTransform parent;
  char *config, *pipeline_config;
  MopDetectorConfig *wanted; /* once started */
} MopDetector;

static void
mop_detector_clear (MopElement *element)
{
  g_clear_pointer (&((MopDetector *)element)->wanted, mop_detector_config_free);
}

static gboolean
mop_detector_start (MopElement *element, GError **error)
{
  MopDetector *self = (MopDetector *)element;

  mop_detector_clear (element);
  self->wanted = mop_detector_config_read (self->config, error);
  return self->wanted != NULL;
}

static char *
read_pipeline_config (const char *location, GError **error)
{
  g_autofree char *path = mop_location_to_path (location, error);
  g_autoptr (MopStorage) storage = path ? mop_storage_open (path, error) : NULL;
  gsize size = storage ? MIN (mop_storage_get_size (storage), MAX_PIPELINE_CONFIG) : 0;
  g_autofree char *text = g_malloc0 (size + 1);

  return storage && mop_storage_read (storage, 0, size, text, error) ? g_steal_pointer (&text)
                                                                     : NULL;
}

/* The first group of @pattern in @text, or NULL. */
static char *
search (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

/* The settings of the suppression. Those of training have some of the same names. */
static char *
find_suppression (char *text)
{
  for (char *comment = text; (comment = strchr (comment, '#'));)
    memset (comment, ' ', strcspn (comment, "\r\n"));
  return search ("\\bbatch_non_max_suppression[\\s:]*+[{<]([^}>]*+)", text);
}

static void
compare_setting (MopDetector *self, const char *text, const char *key, gdouble held)
{
  g_autofree char *pattern = g_strdup_printf ("\\b%s\\s*+:\\s*+([-+.0-9eE]++)", key);
  g_autofree char *given = search (pattern, text);

  /* Both have been rounded to f32, or to a few digits, and the frontend adds a little to 0. */
  if (given && fabs (g_ascii_strtod (given, NULL) - held) > 1e-5 * fabs (held) + 1e-20)
    mop_element_post_warning (MOP_ELEMENT (self),
                              "%s has %s: %s, but the graph has %g, which is used",
                              self->pipeline_config, key, given, held);
}

/* `mo` went by the file, so whoever edited it must learn that this has no effect. */
static void
compare_pipeline_config (MopDetector *self, const MopSuppression *how)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *text = read_pipeline_config (self->pipeline_config, &error);

  if (!text)
    {
      mop_element_post_warning (MOP_ELEMENT (self), "%s; the graph's own settings are used",
                                error->message);
      return;
    }

  g_autofree char *settings = find_suppression (text);

  if (!settings)
    {
      mop_element_post_warning (MOP_ELEMENT (self),
                                "%s is not UTF-8 text with a block batch_non_max_suppression; the "
                                "graph's own settings are used",
                                self->pipeline_config);
      return;
    }
  compare_setting (self, settings, "score_threshold", how->score_threshold);
  compare_setting (self, settings, "iou_threshold", how->iou_threshold);
  compare_setting (self, settings, "max_detections_per_class", (gdouble)how->per_class);
  compare_setting (self, settings, "max_total_detections", (gdouble)how->total);
}

static gboolean
mop_detector_transform (MopDetector *self, MopGraph *graph, GError **error)
{
  g_autoptr (MopBuilder) b = mop_builder_new (graph);
  MopSuppression how = { 0 };

  if (self->wanted->kind == MOP_DETECTOR_SSD)
    mop_replace_ssd (b, &how);
  else if (self->wanted->kind == MOP_DETECTOR_RCNN)
    mop_replace_rcnn (b, self->wanted, &how);
  else if (self->wanted->kind == MOP_DETECTOR_RETINANET)
    mop_replace_retinanet (b, &how);
  else if (self->wanted->kind == MOP_DETECTOR_AUTOML)
    mop_replace_automl (b);
  else if (self->wanted->kind == MOP_DETECTOR_TOOLBOX)
    mop_replace_toolbox (b, self->wanted);
  else
    mop_replace_yolo (b, self->wanted);
  if (!mop_builder_finish (b, error))
    return FALSE;
  if (self->pipeline_config && how.per_class > 0)
    compare_pipeline_config (self, &how);
  return TRUE;
}

MOP_DEFINE_TRANSFORM (
    MopDetector, mop_detector, "detector",
    "Replace a detector's post-processing with DetectionOutput or RegionYolo",
    .accepts = "graph/front", .parts = MOP_PARTS_MAIN, .redefines = TRUE,
    .start = mop_detector_start, .clear = mop_detector_clear,
    MOP_PROPS (
        MOP_PROP_REQUIRED (MopDetector, config,
                           "A transformations config of mo, or the name of one that came "
                           "with it, such as ssd_v2_support.json"),
        MOP_PROP_STRING (MopDetector, pipeline_config, NULL,
                         "The model's pipeline.config, to compare with the graph's settings")))
