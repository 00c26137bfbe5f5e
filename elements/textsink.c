#include "core/pipeline/private.h"
#include "elements/work.h"
#include "serializer/text/save.h"

typedef struct
{
  MopSink parent;
  char *location;
  MopTextWeights weights;
} MopTextSink;

static gboolean
mop_text_sink_render (MopTextSink *self, MopGraph *graph, GError **error)
{
  gboolean beside = self->weights == MOP_TEXT_WEIGHTS_FILE;

  /* A stream has no place beside it for a companion file. */
  if (mop_location_is_stream (self->location))
    {
      g_autofree char *text =
          mop_graph_to_text (graph, beside ? MOP_TEXT_WEIGHTS_INLINE : self->weights, error);

      return text && mop_sink_save_text (MOP_SINK (self), graph, self->location, text, error);
    }

  g_autofree char *path = mop_sink_claim_location (MOP_SINK (self), graph, self->location, error);
  g_autofree char *companion = g_strconcat (path, MOP_TEXT_WEIGHTS_SUFFIX, NULL);
  MopWork work = mop_work_for (self, 0);

  return path && (!beside || mop_sink_claim_path (MOP_SINK (self), graph, companion, error))
         && mop_text_save (graph, path, self->weights, &work, error);
}

MOP_DEFINE_SINK (
    MopTextSink, mop_text_sink, "textsink", "Write a graph as text that textparse reads back",
    .ordered = TRUE,
    MOP_PROPS (MOP_PROP_STRING (MopTextSink, location, NULL,
                                "The file; {name} is the model's. By default, the standard output"),
               MOP_PROP_CHOICE (MopTextSink, weights, MOP_TEXT_WEIGHTS_FILE,
                                "Where large constants go: into the text, nowhere (random numbers "
                                "stand in) or into LOCATION.bin, if the location is a file",
                                "inline", "random", "file")))
