#include "core/pipeline/define.h"
#include "core/pipeline/private.h"

typedef struct
{
  MopElement parent;
  guint caps;
} MopCapsFilter;

static void
mop_caps_filter_notify (GObject *self, GParamSpec *pspec)
{
  mop_pad_set_types_from (mop_element_get_sink_pad (MOP_ELEMENT (self)), "caps");
}

MOP_DEFINE_ELEMENT (MopCapsFilter, mop_caps_filter, MopElement, MOP_TYPE_ELEMENT,
                    klass->parent_class.notify = mop_caps_filter_notify, "capsfilter",
                    "Require a pad type; a launch line may give just the type",
                    MOP_PROPS (MOP_PROP_CHOICE (MopCapsFilter, caps, 0, "The type to let through",
                                                "any", "model/file", "graph", "graph/front",
                                                "graph/middle", "graph/back", "graph/onnx")))
