/* Reads protobuf files of any size in flat memory, for every format that is one.
 *
 * Walk the outer messages field by field, and unpack each item with protobuf-c. A pre-pass, led by
 * the item's descriptor, checks it, limits its depth, drops unknown fields, and leaves in the file
 * every field that the schema declares as a mop.wire.Span (`repeated` for a list of numbers).
 *
 * Schemas are proto2 with every field optional. Strings are not checked for UTF-8, enums may hold
 * any number, and a map is a list of entries.
 *
 * The reader keeps its first error; from then on it finds no fields and unpacks nothing.
 */
#pragma once

#include "core/tensor/tensor.h"
#include "frontend/common/proto/wire.pb-c.h"

typedef struct _MopProto MopProto;

typedef struct
{
  guint64 offset, size;
} MopSpan;

typedef struct
{
  guint number;
  ProtobufCWireType wire_type;
  guint64 value; /* of a number */
  MopSpan span;  /* the bytes after the tag and any length */
} MopProtoField;

MopProto *mop_proto_new (MopStorage *storage);
void mop_proto_free (MopProto *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopProto, mop_proto_free)

/* Reports the first error, if any. */
gboolean mop_proto_check (MopProto *self, GError **error);
/* Fails the reader with MOP_ERROR_INVALID. Returns FALSE. */
gboolean mop_proto_fail (MopProto *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The whole file. */
MopSpan mop_proto_get_span (MopProto *self);
/* Takes the first field off @rest. FALSE at the end and on failure. */
gboolean mop_proto_next (MopProto *self, MopSpan *rest, MopProtoField *field);
/* The same, skipping all but the length-delimited fields with this @number. */
gboolean mop_proto_next_item (MopProto *self, MopSpan *rest, guint number, MopSpan *item);

/* NULL on failure. Messages last until mop_proto_release(), and are never freed one by one. */
gpointer mop_proto_unpack (MopProto *self, const ProtobufCMessageDescriptor *descriptor,
                           MopSpan span);
/* The bytes of @span and a NUL, which last as long as a message. "" on failure. */
const char *mop_proto_read_string (MopProto *self, MopSpan span);
/* Frees every message. */
void mop_proto_release (MopProto *self);

static inline MopSpan
mop_span_of (const Mop__Wire__Span *field)
{
  return field ? (MopSpan){ field->offset, field->size } : (MopSpan){ 0, 0 };
}

/* Tensors. Their errors are the caller's to keep or report, and do not fail the reader. */

/* As mop_tensor_new_stored(), but a small one is read now, while its bytes are at hand. */
MopTensor *mop_proto_get_raw_tensor (MopProto *self, MopSpan span, MopDType dtype, MopInts shape,
                                     GError **error);
/* From a repeated field of numbers of @wire_type. Each gives the low bits of one element, or of one
 * byte of a type that is narrower. It stays in the file if it is one packed run of a fixed width.
 */
MopTensor *mop_proto_get_listed_tensor (MopProto *self, Mop__Wire__Span *const *runs, gsize n_runs,
                                        ProtobufCWireType wire_type, MopDType dtype, MopInts shape,
                                        GError **error);
