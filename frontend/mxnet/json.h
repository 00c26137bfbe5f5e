/* JSON as people save it, and getters that take any node, or none, without a complaint. */
#pragma once

#include <json-glib/json-glib.h>

#include "core/tensor/storage.h"

gboolean mop_json_parse (JsonParser *parser, MopStorage *storage, GError **error);

/* These give NULL unless the value is there, and of that type. */
JsonNode *mop_json_typed (JsonNode *node, GType type);
JsonNode *mop_json_member (JsonNode *object, const char *name, GType type);
const char *mop_json_string (JsonNode *object, const char *name);
JsonArray *mop_json_array (JsonNode *object, const char *name);
/* Element @index of an array of numbers; G_MAXUINT64 if there is none. */
guint64 mop_json_number (JsonNode *array, guint index);
