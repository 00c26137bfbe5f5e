#include "core/pipeline/define.h"

typedef struct
{
  MopElement parent;
  gboolean silent;
} MopIdentity;

static guint handoff_signal;

static gboolean
mop_identity_process (MopElement *element, GObject *data, GObject **output, GError **error)
{
  if (!((MopIdentity *)element)->silent)
    mop_element_post_text (element, MOP_MESSAGE_REPORT, mop_element_get_name (element));
  g_signal_emit (element, handoff_signal, 0, data);
  *output = data;
  return TRUE;
}

static void
set_up (MopElementClass *klass)
{
  klass->process = mop_identity_process;
  /* With the model file or graph, which must not be edited, on the thread that brought it. */
  handoff_signal = g_signal_new ("handoff", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 1, G_TYPE_OBJECT);
}

MOP_DEFINE_ELEMENT (MopIdentity, mop_identity, MopElement, MOP_TYPE_ELEMENT, set_up (klass),
                    "identity", "Pass models on unchanged",
                    MOP_PROPS (MOP_PROP_BOOL (MopIdentity, silent, TRUE,
                                              "Do not report each model that passes")))
