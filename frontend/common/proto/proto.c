#include "frontend/common/proto/private.h"

#define WINDOW_SIZE ((gsize)32 << 10)
/* After a jump over weights the next jump is near, so less is read. */
#define SHORT_WINDOW_SIZE ((gsize)2 << 10)
#define MAX_FIELD_NUMBER 0x1fffffff
/* The most that one item may take, weights aside: packed, and unpacked. */
#define MAX_ITEM_SIZE ((gsize)256 << 20)
#define MAX_UNPACKED_SIZE ((gsize)512 << 20)

struct _MopProto
{
  MopStorage *storage;
  GError *error;

  guint8 window[WINDOW_SIZE];
  MopSpan loaded;

  guint8 *item; /* what the pre-pass has written */
  gsize item_size, item_room;

  MopArena arena;
  gsize unpacked_size;
};

MopProto *
mop_proto_new (MopStorage *storage)
{
  MopProto *self = g_new0 (MopProto, 1);

  self->storage = mop_storage_ref (storage);
  return self;
}

void
mop_proto_free (MopProto *self)
{
  mop_arena_clear (&self->arena);
  g_free (self->item);
  g_clear_error (&self->error);
  mop_storage_unref (self->storage);
  g_free (self);
}

gboolean
mop_proto_check (MopProto *self, GError **error)
{
  if (self->error)
    g_propagate_error (error, g_error_copy (self->error));
  return !self->error;
}

gboolean
mop_proto_fail (MopProto *self, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  if (!self->error)
    self->error = g_error_new_valist (MOP_ERROR, MOP_ERROR_INVALID, format, args);
  va_end (args);
  return FALSE;
}

static gboolean
fail_at (MopProto *self, MopError code, guint64 offset, const char *cause)
{
  if (!self->error)
    self->error =
        g_error_new (MOP_ERROR, code, "%s (at byte %" G_GUINT64_FORMAT ")", cause, offset);
  return FALSE;
}

MopStorage *
mop_proto_get_storage (MopProto *self)
{
  return self->storage;
}

MopSpan
mop_proto_get_span (MopProto *self)
{
  return (MopSpan){ 0, mop_storage_get_size (self->storage) };
}

/* Reading */

static const guint8 *
slide_window (MopProto *self, guint64 offset, gsize size)
{
  guint64 total = mop_storage_get_size (self->storage);
  gboolean jumped = offset > self->loaded.offset + self->loaded.size + WINDOW_SIZE;
  gsize wanted = MIN (jumped ? SHORT_WINDOW_SIZE : WINDOW_SIZE, total - MIN (offset, total));

  self->loaded = (MopSpan){ offset, MAX (wanted, size) };
  if (!self->error
      && mop_storage_read (self->storage, offset, self->loaded.size, self->window, &self->error))
    return self->window;
  self->loaded.size = 0;
  return NULL;
}

/* At most WINDOW_SIZE bytes, which stay until the next call; NULL on failure. */
static inline const guint8 *
peek (MopProto *self, guint64 offset, gsize size)
{
  if (offset >= self->loaded.offset && offset + size <= self->loaded.offset + self->loaded.size)
    return self->window + (offset - self->loaded.offset);
  return slide_window (self, offset, size);
}

gboolean
mop_proto_read (MopProto *self, MopSpan span, gpointer out)
{
  const guint8 *bytes;

  if (span.size > WINDOW_SIZE)
    return !self->error
           && mop_storage_read (self->storage, span.offset, span.size, out, &self->error);
  bytes = peek (self, span.offset, span.size);
  if (bytes && span.size > 0)
    memcpy (out, bytes, span.size);
  return bytes != NULL;
}

static inline void
skip (MopSpan *span, guint64 size)
{
  span->offset += size;
  span->size -= size;
}

static gboolean
fail_short (MopProto *self, const MopSpan *rest)
{
  gboolean is_end = rest->offset + rest->size == mop_storage_get_size (self->storage);

  return fail_at (self, MOP_ERROR_INVALID, rest->offset,
                  is_end ? "the file is cut short or damaged: a field runs past its end"
                         : "the file is damaged: a field runs past the end of its message");
}

static inline gboolean
take_varint (MopProto *self, MopSpan *rest, guint64 *value)
{
  gsize size = MIN (rest->size, MOP_PROTO_MAX_VARINT_SIZE);
  const guint8 *bytes = peek (self, rest->offset, size);

  *value = 0;
  for (gsize i = 0; bytes && i < size; i++)
    {
      *value |= (guint64)(bytes[i] & 0x7f) << (7 * i);
      if (bytes[i] < 0x80)
        {
          skip (rest, i + 1);
          return TRUE;
        }
    }
  return fail_short (self, rest);
}

gboolean
mop_proto_take_number (MopProto *self, MopSpan *rest, ProtobufCWireType wire_type, guint64 *value)
{
  gsize size = wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8;

  if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
    return take_varint (self, rest, value);

  *value = 0;
  if (rest->size < size || !mop_proto_read (self, (MopSpan){ rest->offset, size }, value))
    return fail_short (self, rest);
  *value = GUINT64_FROM_LE (*value);
  skip (rest, size);
  return TRUE;
}

gboolean
mop_proto_next (MopProto *self, MopSpan *rest, MopProtoField *field)
{
  guint64 start = rest->offset, tag;

  if (rest->size == 0 || self->error || !take_varint (self, rest, &tag))
    return FALSE;
  if (tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER)
    return fail_at (self, MOP_ERROR_INVALID, start, "the file is damaged: no field has this tag");
  field->number = tag >> 3;
  field->wire_type = tag & 7;

  switch (field->wire_type)
    {
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
      if (!take_varint (self, rest, &field->value) || field->value > rest->size)
        return fail_short (self, rest);
      field->span = (MopSpan){ rest->offset, field->value };
      skip (rest, field->value);
      return TRUE;

    case PROTOBUF_C_WIRE_TYPE_VARINT:
    case PROTOBUF_C_WIRE_TYPE_32BIT:
    case PROTOBUF_C_WIRE_TYPE_64BIT:
      field->span.offset = rest->offset;
      if (!mop_proto_take_number (self, rest, field->wire_type, &field->value))
        return FALSE;
      field->span.size = rest->offset - field->span.offset;
      return TRUE;

    default:
      return fail_at (self, MOP_ERROR_INVALID, start, "the file is damaged: no field has this tag");
    }
}

gboolean
mop_proto_next_item (MopProto *self, MopSpan *rest, guint number, MopSpan *item)
{
  MopProtoField field;

  while (mop_proto_next (self, rest, &field))
    if (field.number == number && field.wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
      {
        *item = field.span;
        return TRUE;
      }
  return FALSE;
}

/* The pre-pass */

/* Makes room for @size bytes, and for the tags and lengths of one field. */
static gboolean
reserve (MopProto *self, guint64 offset, guint64 size)
{
  guint64 needed = self->item_size + size + (guint64)6 * MOP_PROTO_MAX_VARINT_SIZE;

  if (needed > MAX_ITEM_SIZE)
    return fail_at (self, MOP_ERROR_LIMIT, offset, "a message takes over 256 MB, weights aside");
  if (needed > self->item_room)
    {
      self->item_room = MAX (needed, 2 * self->item_room);
      self->item = g_realloc (self->item, self->item_room);
    }
  return TRUE;
}

static inline void
put_varint (MopProto *self, guint64 value)
{
  self->item_size = mop_proto_put_varint (self->item + self->item_size, value) - self->item;
}

static inline void
put_tag (MopProto *self, guint number, ProtobufCWireType wire_type)
{
  put_varint (self, (guint64)number << 3 | wire_type);
}

static gsize
begin_message (MopProto *self, guint number)
{
  put_tag (self, number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
  self->item_size += MOP_PROTO_LENGTH_SIZE;
  return self->item_size;
}

static void
end_message (MopProto *self, gsize start)
{
  mop_proto_put_length (self->item + start, self->item_size - start);
}

/* A number takes with it those of the same field that follow. */
static void
put_span (MopProto *self, const MopProtoField *field, guint64 tag_offset, MopSpan *rest)
{
  gboolean tagged = field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
  gsize start = begin_message (self, field->number);
  MopSpan span = field->span;

  if (tagged)
    {
      MopSpan ahead = *rest;
      MopProtoField next;

      while (mop_proto_next (self, &ahead, &next) && next.number == field->number
             && next.wire_type == field->wire_type)
        *rest = ahead;
      span = (MopSpan){ tag_offset, rest->offset - tag_offset };
    }
  put_tag (self, 1, PROTOBUF_C_WIRE_TYPE_VARINT);
  put_varint (self, span.offset);
  put_tag (self, 2, PROTOBUF_C_WIRE_TYPE_VARINT);
  put_varint (self, span.size);
  if (tagged)
    {
      put_tag (self, 3, PROTOBUF_C_WIRE_TYPE_VARINT);
      put_varint (self, TRUE);
    }
  end_message (self, start);
}

static void
put_copy (MopProto *self, const MopProtoField *field)
{
  if (!reserve (self, field->span.offset, field->span.size))
    return;
  put_tag (self, field->number, field->wire_type);
  if (field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
    put_varint (self, field->span.size);
  if (mop_proto_read (self, field->span, self->item + self->item_size))
    self->item_size += field->span.size;
}

static void
put_fields (MopProto *self, const ProtobufCMessageDescriptor *descriptor, MopSpan rest, guint depth)
{
  MopProtoField field;

  if (depth > MOP_PROTO_MAX_DEPTH)
    fail_at (self, MOP_ERROR_LIMIT, rest.offset, "messages are nested more than 100 deep");

  for (guint64 offset = rest.offset; mop_proto_next (self, &rest, &field); offset = rest.offset)
    {
      const ProtobufCFieldDescriptor *known =
          protobuf_c_message_descriptor_get_field (descriptor, field.number);

      if (!known || !reserve (self, offset, 0))
        continue;
      if (known->descriptor == &mop__wire__span__descriptor)
        put_span (self, &field, offset, &rest);
      else if (known->type == PROTOBUF_C_TYPE_MESSAGE
               && field.wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        {
          gsize start = begin_message (self, field.number);

          put_fields (self, known->descriptor, field.span, depth + 1);
          end_message (self, start);
        }
      else
        put_copy (self, &field);
    }
}

/* Unpacking */

static void *
allocate (void *data, size_t size)
{
  MopProto *self = data;

  self->unpacked_size += size;
  if (self->unpacked_size <= MAX_UNPACKED_SIZE)
    return mop_arena_alloc (&self->arena, size);
  if (!self->error)
    self->error = g_error_new_literal (MOP_ERROR, MOP_ERROR_LIMIT,
                                       "a message unpacks to over 512 MB, weights aside");
  return NULL;
}

static void
free_nothing (void *data, void *pointer)
{
}

gpointer
mop_proto_unpack (MopProto *self, const ProtobufCMessageDescriptor *descriptor, MopSpan span)
{
  ProtobufCAllocator allocator = { allocate, free_nothing, self };
  ProtobufCMessage *message;

  self->item_size = 0;
  put_fields (self, descriptor, span, 0);
  if (self->error)
    return NULL;

  message = protobuf_c_message_unpack (descriptor, &allocator, self->item_size, self->item);
  if (!message)
    mop_proto_fail (self,
                    "the file is damaged: a field of a %s is of the wrong type (after byte "
                    "%" G_GUINT64_FORMAT ")",
                    descriptor->short_name, span.offset);
  return message;
}

const char *
mop_proto_read_string (MopProto *self, MopSpan span)
{
  char *text = allocate (self, span.size + 1);

  if (!text || !mop_proto_read (self, span, text))
    return "";
  text[span.size] = '\0';
  return text;
}

void
mop_proto_release (MopProto *self)
{
  mop_arena_reset (&self->arena);
  self->unpacked_size = 0;
}
