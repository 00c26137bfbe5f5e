/* The parts of graph text that need no graph: numbers, strings, shapes and tensors.
 *
 * Each function reads one of them. If it cannot, it fails the lexer and returns something harmless.
 */
#pragma once

#include "core/ops/op.h"
#include "frontend/text/lexer.h"

typedef struct
{
  MopLexer lexer;
  GHashTable *symbols; /* the names of dimensions, each with its MopDim */
  MopStorage *weights; /* the companion file, if the text has named one */
} MopTextReader;

gint64 mop_text_read_integer (MopLexer *lexer);
gdouble mop_text_read_real (MopLexer *lexer);
gboolean mop_text_read_boolean (MopLexer *lexer);
/* A word or a quoted string. */
const char *mop_text_read_string (MopLexer *lexer);
MopDType mop_text_read_dtype (MopLexer *lexer);
/* Appends the items of "[a, b]" to @items, which holds gint64, gdouble or strings. */
void mop_text_read_list (MopLexer *lexer, MopAttrKind kind, GArray *items);
void mop_text_read_shape (MopTextReader *self, MopShapeBuffer *shape);

gboolean mop_text_at_tensor (const MopLexer *lexer);
/* NULL on failure. */
MopTensor *mop_text_read_tensor (MopTextReader *self);
