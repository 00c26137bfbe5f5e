/* How graph text spells strings, numbers and lists of elements. */
#pragma once

#include "core/ops/op.h"
#include "core/tensor/tensor.h"

/* Bare if it cannot be taken for anything else, and otherwise in quotes. */
void mop_text_append_string (GString *out, const char *string);
/* @count elements from @first on, with commas between them. */
gboolean mop_text_append_elements (GString *out, MopTensor *tensor, gint64 first, gint64 count,
                                   GError **error);
/* The value of an attribute that is no shape, tensor or body. */
void mop_text_append_attr (GString *out, const MopAttrSpec *spec, const MopAttr *attr);
