/* `pass name=NAME`: one pass alone. The element's name is the pass's. */
#include "core/pipeline/define.h"
#include "core/pipeline/pad-private.h"
#include "elements/passes.h"

typedef struct
{
  MopTransform parent;
  gint64 max_rewrites;
  const MopPassInfo *pass;
} MopPassElement;

static gboolean
mop_pass_element_start (MopElement *element, GError **error)
{
  MopPassElement *self = (MopPassElement *)element;
  const char *name = mop_element_get_name (element);

  /* That is what a pipeline calls an element that has no name. */
  if (g_regex_match_simple ("^pass\\d*$", name, G_REGEX_RAW, 0))
    return mop_misuse (error, "pass needs the name of one, as in 'pass name=fold-constants'; "
                              "mop-inspect lists them");
  self->pass = mop_passes_lookup (NULL, name, error);
  mop_element_get_pad (element, "sink")->types =
      mop_pad_types_parse (self->pass ? mop_pass_find_types (self->pass) : "graph");
  return self->pass != NULL;
}

/* Links are checked before elements start. */
static void
mop_pass_element_notify (GObject *self, GParamSpec *pspec)
{
  mop_pass_element_start (MOP_ELEMENT (self), NULL);
}

static gboolean
mop_pass_element_transform (MopTransform *transform, MopGraph *graph, GError **error)
{
  MopPassElement *self = (MopPassElement *)transform;
  MopPassOptions options = {
    .rewrites_left = self->max_rewrites,
    .verify = g_getenv ("MOP_VERIFY") != NULL,
    .cancellable = mop_element_get_cancellable (MOP_ELEMENT (self)),
  };

  return mop_run_pass (self->pass, graph, &options, error);
}

MOP_DEFINE_ELEMENT (MopPassElement, mop_pass_element, MopTransform, MOP_TYPE_TRANSFORM,
                    (klass->transform = mop_pass_element_transform,
                     G_OBJECT_CLASS (klass)->notify = mop_pass_element_notify),
                    "pass", "Run the one pass that the element is named after",
                    .start = mop_pass_element_start, .shares_names = TRUE,
                    MOP_PROPS (MOP_PROP_INT (MopPassElement, max_rewrites, -1, G_MAXINT64, -1,
                                             "Stop after this many rewrites; -1 for no limit")))
