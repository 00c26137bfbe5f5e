/* What emit.c and cycle.c share. */
#pragma once

#include "frontend/kaldi/net.h"

/* What a node has become. */
typedef struct
{
  MopRawTensor *tensor;
  gboolean is_still;
  gboolean is_pooled;  /* depends on statistics of the utterance, so only frame 0 is known */
  gboolean is_exposed; /* read from outside its group */
  gboolean has_past;   /* depends on other frames than its own */
  gboolean is_masked;
  gint64 n_kept; /* the rows of history that its readers need */
  MopRawTensor *history;
} Emitted;

typedef struct
{
  MopKaldiNet *net;
  MopRawGraph *graph;
  Emitted *emitted;
  MopKaldiSpan context;
  MopRawTensor *first_input;
  MopRawNode *clock;
} Emitter;

MopRawNode *mop_kaldi_emit_node (Emitter *e, MopRawGraph *graph, const char *name, const char *op,
                                 MopRawTensor *const *inputs, guint n_inputs);
/* A tensor that cannot be had. That is an error only if an output needs it. */
MopRawTensor *mop_kaldi_emit_refusal (Emitter *e, const MopKaldiNode *node, const char *why);
void mop_kaldi_name_state (Emitter *e, MopRawNode *raw, const MopKaldiNode *node);
/* Output 0 numbers the rows of the stream; output 1 lists the chunk's rows that they come from. */
MopRawTensor *mop_kaldi_get_clock (Emitter *e, guint output);
/* The row of the stream that holds a node's first frame. nnet1 computes nothing before frame 0. */
gint64 mop_kaldi_first_row (const Emitter *e, const MopKaldiNode *node);
/* Follows @edges, and repeats what is still for each row. FALSE if all of it is still. */
gboolean mop_kaldi_follow_all (Emitter *e, const MopKaldiNode *node, const MopKaldiEdge *edges,
                               guint n_edges, MopRawTensor **tensors);

/* cycle.c */
void mop_kaldi_emit_cycle (Emitter *e, MopKaldiNode **members, guint n_members);
