#pragma once

#include "core/arena.h"
#include "frontend/common/proto.h"

MopStorage *mop_proto_get_storage (MopProto *self);
gboolean mop_proto_read (MopProto *self, MopSpan span, gpointer out);
/* Takes one number, with no tag, off @rest. */
gboolean mop_proto_take_number (MopProto *self, MopSpan *rest, ProtobufCWireType wire_type,
                                guint64 *value);
