/* Protobuf's text format, for every format that has one.
 *
 * The text is turned into the binary format, so that one reader (proto.h) serves both. It is read
 * through a small window; only the binary form is held in memory.
 *
 * A schema must spell its fields and enum values as the text does. Fields that it does not have are
 * checked for syntax and dropped, or kept: see mop.wire.Entry.
 */
#pragma once

#include "frontend/common/proto/proto.h"

/* What a mop.wire.Span stands for. One that is not listed is a string of bytes. */
typedef struct
{
  const ProtobufCMessageDescriptor *message;
  const char *field;
  ProtobufCType type;
  gconstpointer descriptor; /* of a message or an enum */
} MopProtoSpanType;

/* The binary form of @text, under the same name. @spans ends with an empty row, and may be NULL.
 * A syntax error starts with its line and column. */
MopStorage *mop_proto_from_text (MopStorage *text, const ProtobufCMessageDescriptor *descriptor,
                                 const MopProtoSpanType *spans, GError **error);

/* For probes: whether the first thing in @text, comments aside, is a field with one of the
 * NULL-terminated @names. */
gboolean mop_proto_text_starts_with (MopStorage *text, const char *const *names);

/* The text format's numbers, for the value of a mop.wire.Entry. */
gboolean mop_proto_text_to_int (const char *word, gint64 *value);
gboolean mop_proto_text_to_float (const char *word, gdouble *value);
gboolean mop_proto_text_to_bool (const char *word, gboolean *value);
