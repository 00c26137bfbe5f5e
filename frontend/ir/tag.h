/* An IR's XML as a light tree that lives as long as the raw model. Text is dropped. */
#pragma once

#include "frontend/common/raw.h"

typedef struct _MopTag MopTag;
struct _MopTag
{
  const char *name;
  MopTag *next, *children;
  guint line;
  const char *attributes[]; /* name, value, name, value, NULL */
};

/* Returns the root. A document type, and with it any entity, is refused. */
const MopTag *mop_tag_parse (MopRawModel *model, MopStorage *storage, GError **error);

/* Each of these takes and may return NULL. */
const char *mop_tag_get (const MopTag *self, const char *attribute);
const MopTag *mop_tag_child (const MopTag *self, const char *name);
/* The first tag called @name among @self and its later siblings. */
const MopTag *mop_tag_seek (const MopTag *self, const char *name);

#define MOP_FOREACH_TAG(tag, parent, name)                                                         \
  for (const MopTag *(tag) = mop_tag_child (parent, name); (tag);                                  \
       (tag) = mop_tag_seek ((tag)->next, name))

guint mop_tag_count (const MopTag *self, const char *name);
/* FALSE if the attribute is missing or no whole number. */
gboolean mop_tag_get_int (const MopTag *self, const char *attribute, gint64 *number);
/* Sets MOP_ERROR_INVALID, with the line in front, and returns FALSE. */
gboolean mop_tag_fail (const MopTag *self, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
