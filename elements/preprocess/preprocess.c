#include "core/graph/layout.h"
#include "core/graph/metadata.h"
#include "core/graph/port.h"
#include "core/graph/provenance.h"
#include "core/pipeline/define.h"
#include "elements/preprocess/ports.h"
#include "elements/preprocess/settings.h"

enum
{
  MEANS,
  SCALES,
  TYPES,
  SOURCES,
  TARGETS,
  N_LISTS
};

typedef struct
{
  MopTransform parent;
  char *mean, *scale, *layout, *source_layout, *target_layout, *input_type;
  gboolean reverse_channels;
  MopColor color;
  MopResize resize;
  MopFilter interpolation;
  gdouble border;
  char *frame_inputs;
  MopSettings lists[N_LISTS]; /* the properties, once started */
} MopPreprocess;

static void
mop_preprocess_clear (MopElement *element)
{
  for (guint i = 0; i < N_LISTS; i++)
    mop_settings_clear (&((MopPreprocess *)element)->lists[i]);
}

static MopFloats
numbers_of (const MopSetting *setting)
{
  return setting ? (MopFloats){ (gdouble *)setting->numbers->data, setting->numbers->len }
                 : (MopFloats){ NULL, 0 };
}

static gboolean
check_settings (MopPreprocess *self, GError **error)
{
  GPtrArray *scales = self->lists[SCALES].entries;

  for (guint i = 0; scales && i < scales->len; i++)
    for (guint j = 0; j < numbers_of (scales->pdata[i]).n; j++)
      if ((float)numbers_of (scales->pdata[i]).at[j] == 0)
        return mop_misuse (error, "`scale`: inputs are divided by it, so it cannot be 0");
  if (self->layout && (self->source_layout || self->target_layout))
    return mop_misuse (error,
                       "`layout` cannot be used together with `source-layout` or `target-layout`");
  if (self->resize == MOP_RESIZE_NONE
      && (self->interpolation != MOP_FILTER_LINEAR
          || (self->frame_inputs && self->color == MOP_COLOR_NONE)))
    return mop_misuse (error, "`interpolation` and `frame-inputs` need `resize`");
  return self->border == 0 || self->resize == MOP_RESIZE_LETTERBOX
         || mop_misuse (error, "`border` needs `resize=letterbox`");
}

static gboolean
mop_preprocess_start (MopElement *element, GError **error)
{
  MopPreprocess *self = (MopPreprocess *)element;
  MopSettings *lists = self->lists;

  mop_preprocess_clear (element);
  if (!mop_settings_parse_numbers (&lists[MEANS], "mean", self->mean, error)
      || !mop_settings_parse_numbers (&lists[SCALES], "scale", self->scale, error)
      || !mop_settings_parse_types (&lists[TYPES], "input-type", self->input_type, error)
      || !mop_settings_parse_layouts (&lists[SOURCES], &lists[TARGETS], "layout", self->layout,
                                      error)
      || !mop_settings_parse_layouts (&lists[SOURCES], NULL, "source-layout", self->source_layout,
                                      error)
      || !mop_settings_parse_layouts (&lists[TARGETS], NULL, "target-layout", self->target_layout,
                                      error))
    return FALSE;
  return check_settings (self, error);
}

static MopPortChange
find_change (MopPreprocess *self, const MopNode *port, guint position)
{
  const MopSetting *found[N_LISTS];

  for (guint i = 0; i < N_LISTS; i++)
    found[i] = mop_settings_find (&self->lists[i], port, position);
  return (MopPortChange){
    .source_layout = found[SOURCES] ? found[SOURCES]->layout : NULL,
    .target_layout = found[TARGETS] ? found[TARGETS]->layout : NULL,
    .dtype = found[TYPES] ? &found[TYPES]->dtype : NULL,
    .mean = numbers_of (found[MEANS]),
    .scale = numbers_of (found[SCALES]),
    .reverse_channels = self->reverse_channels,
  };
}

static void
note_magnitude (MopGraph *graph, MopFloats numbers)
{
  gdouble *largest = &mop_graph_get_provenance (graph)->input_magnitude;

  for (guint i = 0; i < numbers.n; i++)
    *largest = MAX (*largest, ABS (numbers.at[i]));
}

/* Those that the user names, or else each image. */
static gboolean
takes_frames (const MopNode *parameter, char **names, const char *layout)
{
  for (char **name = names; name && *name; name++)
    if (mop_port_is_called (parameter, *name))
      return TRUE;
  return !names && mop_input_is_image (parameter, layout);
}

static void
change_inputs (MopPreprocess *self, MopBuilder *b, MopGraph *graph)
{
  guint n_inputs = mop_graph_get_parameters (graph).n, n_reversed = 0, n_passed_over = 0,
        n_framed = 0;
  MopFrames frames = { self->color, self->resize, self->interpolation, self->border };
  gboolean has_frames = self->color != MOP_COLOR_NONE || self->resize != MOP_RESIZE_NONE;
  g_auto (GStrv) names = self->frame_inputs ? mop_split_list (self->frame_inputs) : NULL;

  for (guint i = 0; i < n_inputs; i++)
    {
      MopNode *parameter = mop_graph_get_parameters (graph).at[i];
      MopPortChange change = find_change (self, parameter, i);

      if (has_frames && takes_frames (parameter, names, change.source_layout))
        {
          change.frames = &frames;
          n_framed++;
        }
      note_magnitude (graph, change.mean);
      note_magnitude (graph, change.scale);

      gboolean is_read = parameter->outputs->n_uses > 0;

      if (mop_preprocess_input (b, parameter, &change))
        n_reversed++;
      else
        n_passed_over += is_read;
    }

  if (names && n_framed < g_strv_length (names))
    mop_fail (b, "`frame-inputs` must list different inputs of the model");
  else if (has_frames && n_framed == 0)
    mop_fail (b, "no input is clearly an image; if one is, give its `layout`");
  if (self->reverse_channels && n_reversed == 0)
    mop_fail (b, "no input has three channels to reverse; if one has, give its `layout`");
  else if (self->reverse_channels && n_passed_over > 0 && !mop_builder_failed (b))
    mop_element_post_warning (MOP_ELEMENT (self),
                              "only %u of the %u inputs had three channels to reverse", n_reversed,
                              n_inputs);
}

static gboolean
mop_preprocess_transform (MopPreprocess *self, MopGraph *graph, GError **error)
{
  g_autoptr (MopBuilder) b = mop_builder_new (graph);

  for (guint i = 0; i < N_LISTS; i++)
    mop_settings_check (&self->lists[i], b);
  change_inputs (self, b, graph);
  /* Or a caller that reads them would normalize twice. */
  if (self->mean || self->scale)
    {
      mop_graph_remove_metadata (graph, MOP_METADATA_MEAN);
      mop_graph_remove_metadata (graph, MOP_METADATA_SCALE);
    }

  for (guint i = 0; i < mop_graph_get_results (graph).n; i++)
    {
      MopNode *result = mop_graph_get_results (graph).at[i];
      MopPortChange change = find_change (self, result, i);

      mop_preprocess_output (b, result, &change);
    }

  /* The inputs' dimensions have new symbols, which the rest of the graph must learn. */
  mop_reinfer (b);
  return mop_builder_finish (b, error);
}

MOP_DEFINE_TRANSFORM (
    MopPreprocess, mop_preprocess, "preprocess",
    "Build preprocessing into a model: color, size, type, layout, mean and scale",
    .accepts = "graph/front", .parts = MOP_PARTS_MAIN, .redefines = TRUE,
    .start = mop_preprocess_start, .clear = mop_preprocess_clear,
    MOP_PROPS (
        MOP_PROP_STRING (MopPreprocess, mean, NULL,
                         "Subtracted from inputs: 127.5, [R,G,B] or NAME[R,G,B],..."),
        MOP_PROP_STRING (MopPreprocess, scale, NULL,
                         "What the inputs are then divided by, in the same form as `mean`"),
        MOP_PROP_BOOL (MopPreprocess, reverse_channels, FALSE,
                       "First reverse the channels of each input that has three"),
        MOP_PROP_STRING (MopPreprocess, layout, NULL,
                         "Labels for axes, and a new order: nhwc or NAME(nchw->nhwc),..."),
        MOP_PROP_STRING (MopPreprocess, source_layout, NULL, "The layouts that the model has"),
        MOP_PROP_STRING (MopPreprocess, target_layout, NULL, "The layouts that callers have"),
        MOP_PROP_STRING (MopPreprocess, input_type, NULL,
                         "The type that callers supply: u8 or NAME{u8},..."),
        MOP_PROP_CHOICE (MopPreprocess, color, MOP_COLOR_NONE, "Take camera frames in this format",
                         MOP_COLORS),
        MOP_PROP_CHOICE (MopPreprocess, resize, MOP_RESIZE_NONE,
                         "Take images of any size, and fit them to the model's", MOP_RESIZES),
        MOP_PROP_CHOICE (MopPreprocess, interpolation, MOP_FILTER_LINEAR,
                         "The filter that `resize` uses", MOP_FILTERS),
        MOP_PROP_FLOAT (MopPreprocess, border, 0, "The pixel value of a letterbox's border"),
        MOP_PROP_STRING (MopPreprocess, frame_inputs, NULL,
                         "The inputs that `color` and `resize` are for, if not every image")))
