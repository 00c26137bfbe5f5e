/* The tokens of protobuf's text format. The lexer keeps its first error, and is then at the end. */
#pragma once

#include "core/tensor/storage.h"

#define MOP_PROTO_MAX_WORD 1024
#define MOP_PROTO_WINDOW_SIZE ((gsize)64 << 10)

/* Any other token is a punctuation mark, and is that character. */
enum
{
  MOP_PROTO_END = 0,
  MOP_PROTO_WORD = 'w',   /* a name, or a number with its sign */
  MOP_PROTO_STRING = '"', /* its contents are still to be taken */
};

typedef struct
{
  guint64 line, column;
} MopProtoPlace;

typedef struct
{
  int token;
  MopProtoPlace place;
  char word[MOP_PROTO_MAX_WORD + 1];
  GError *error;

  MopStorage *storage;
  guint8 *window;
  const guint8 *next, *end;
  guint64 end_offset, line, line_offset;
} MopProtoLexer;

/* Reads the first token. */
void mop_proto_lexer_init (MopProtoLexer *self, MopStorage *storage);
void mop_proto_lexer_clear (MopProtoLexer *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MopProtoLexer, mop_proto_lexer_clear)

/* Moves on from any token but a string. */
void mop_proto_lexer_advance (MopProtoLexer *self);
/* Appends the string, and those that continue it, to @out and moves on. */
void mop_proto_lexer_take_string (MopProtoLexer *self, GString *out);
/* Fails at the current token. */
void mop_proto_lexer_fail (MopProtoLexer *self, MopError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
