#include "core/pipeline/define.h"

/* Every branch gets a reference to the one graph, and a transform copies a graph that is shared. */
typedef struct
{
  MopElement parent;
} MopTee;

MOP_DEFINE_ELEMENT (MopTee, mop_tee, MopElement, MOP_TYPE_ELEMENT, klass->max_src_pads = G_MAXUINT,
                    "tee", "Send each model down several branches, which share its weights")
