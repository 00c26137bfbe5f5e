#include "core/pipeline/define.h"

typedef struct
{
  MopElement parent;
} MopFakeSink;

MOP_DEFINE_ELEMENT (MopFakeSink, mop_fake_sink, MopElement, MOP_TYPE_ELEMENT,
                    klass->max_src_pads = 0, "fakesink", "Discard whatever arrives")
