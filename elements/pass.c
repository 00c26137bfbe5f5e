/* `pass name=NAME`: one pass alone. The element's name is the pass's. */
#include "core/pipeline/define.h"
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

  self->pass = mop_find_pass (NULL, mop_element_get_name (element), error);
  return self->pass != NULL;
}

static gboolean
mop_pass_element_transform (MopPassElement *self, MopGraph *graph, GError **error)
{
  MopPassOptions options = {
    .rewrites_left = self->max_rewrites,
    .verify = g_getenv ("MOP_VERIFY") != NULL,
    .cancellable = mop_element_get_cancellable (MOP_ELEMENT (self)),
  };

  return mop_run_pass (self->pass, graph, &options, error);
}

MOP_DEFINE_TRANSFORM (MopPassElement, mop_pass_element, "pass",
                      "Run the one pass that the element is named after",
                      .start = mop_pass_element_start, .shares_names = TRUE,
                      MOP_PROPS (MOP_PROP_INT (MopPassElement, max_rewrites, -1, G_MAXINT64, -1,
                                               "Stop after this many edits; -1 for never")))
