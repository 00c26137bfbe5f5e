/* Kaldi's streams: tokens and the values between them, in the binary form or the text form.
 *
 * The stream keeps its first error. From then on it is at its end, and values are zero or empty.
 */
#pragma once

#include "frontend/common/raw.h"

typedef struct _MopKaldiStream MopKaldiStream;

typedef enum
{
  MOP_KALDI_END,
  MOP_KALDI_TOKEN,
  MOP_KALDI_NUMBER, /* in the binary form, a list of integers looks like this too */
  MOP_KALDI_TRUTH,
  MOP_KALDI_ARRAY,
} MopKaldiNext;

/* Strings and lists that it returns live as long as @model. */
MopKaldiStream *mop_kaldi_stream_new (MopRawModel *model, MopStorage *storage);
void mop_kaldi_stream_free (MopKaldiStream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopKaldiStream, mop_kaldi_stream_free)

gboolean mop_kaldi_stream_check (MopKaldiStream *self, GError **error);
gboolean mop_kaldi_stream_is_ok (MopKaldiStream *self);
/* Fails at the start of what was last read. */
void mop_kaldi_stream_fail (MopKaldiStream *self, MopError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

MopKaldiNext mop_kaldi_peek (MopKaldiStream *self);
/* The next word, which stays next; "" at the end. */
const char *mop_kaldi_peek_word (MopKaldiStream *self);
const char *mop_kaldi_read_word (MopKaldiStream *self);
/* Reads @word if it is next. */
gboolean mop_kaldi_accept (MopKaldiStream *self, const char *word);
void mop_kaldi_expect (MopKaldiStream *self, const char *word);
/* Skips anything up to the end of @token. */
void mop_kaldi_skip_past (MopKaldiStream *self, const char *token);
/* The rest of a line of text, in either form. */
const char *mop_kaldi_read_line (MopKaldiStream *self);

gint64 mop_kaldi_read_int (MopKaldiStream *self);
gdouble mop_kaldi_read_float (MopKaldiStream *self);
gboolean mop_kaldi_read_truth (MopKaldiStream *self);
/* A list of integers or, if @width is 2, of pairs. */
MopInts mop_kaldi_read_ints (MopKaldiStream *self, guint width);
/* A vector or a matrix, as f32; NULL on failure. In text, a matrix of one row is a vector. */
MopTensor *mop_kaldi_read_array (MopKaldiStream *self);
