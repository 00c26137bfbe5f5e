/* What all three generations of Kaldi's networks are read into.
 *
 * Every node works on one frame at a time. Time is in the edges alone: a component that looks at
 * its neighbours is a node on an Append of shifted edges, and a recurrence is a cycle through an
 * edge that is optional. timing.c works out which frames each node has, and emit.c spells that out.
 */
#pragma once

#include "frontend/common/format.h"
#include "frontend/common/lower/flatten.h"
#include "frontend/common/words.h"
#include "frontend/kaldi/stream.h"

/* The most frames that an edge, or all the edges on a path, may reach across. */
#define MOP_KALDI_MAX_CONTEXT 100000
/* Of a whole net. A few bytes can ask for a wide context, and for one component many times. */
#define MOP_KALDI_MAX_EDGES (1 << 22)

typedef struct _MopKaldiNode MopKaldiNode;

typedef struct
{
  MopKaldiNode *source;
  gint64 offset;     /* frame t reads frame t + offset of the source */
  gboolean optional; /* a frame that the source lacks is zeros */
} MopKaldiEdge;

/* How many frames a node lacks at each end, against the padded input. */
typedef struct
{
  gint64 left, right;
} MopKaldiSpan;

typedef enum
{
  MOP_KALDI_STILL,    /* one row for all time, as an i-vector is, or statistics of the utterance */
  MOP_KALDI_ANYWHERE, /* needs no frame of the input */
  MOP_KALDI_TIMED,
} MopKaldiTiming;

struct _MopKaldiNode
{
  const char *name; /* NULL inside a descriptor */
  const char *op;   /* NULL while the name has only been mentioned */
  MopRawAttr *attrs;
  MopKaldiEdge *edges;
  guint n_edges;
  guint index;

  /* From timing.c */
  MopKaldiTiming timing;
  MopKaldiSpan span;
  gint64 width; /* -1 if only translation will tell */
  guint group;  /* the same for the nodes of one cycle */
};

typedef struct
{
  MopRawModel *model;
  MopKaldiStream *stream;
  gint generation; /* 1, 2 or 3, which is the version of every op */
  gboolean streaming;
  GPtrArray *nodes;
  GHashTable *names;
  guint64 n_edges;
  MopTensor *priors;
} MopKaldiNet;

typedef struct _MopKaldiComponent MopKaldiComponent;
struct _MopKaldiComponent
{
  const char *type;
  MopRawAttr *attrs;
  MopKaldiComponent *parts, *next; /* of a CompositeComponent */
};

static inline gboolean
mop_kaldi_pools (const MopKaldiNode *node)
{
  return g_str_equal (node->op, "StatisticsPoolingComponent");
}

/* net.c */

/* The node called @name, made on first mention; a new one if that is NULL. */
MopKaldiNode *mop_kaldi_node (MopKaldiNet *net, const char *name);
/* Defines the node called @name, and returns an edge from it. */
MopKaldiEdge mop_kaldi_add (MopKaldiNet *net, const char *name, const char *op,
                            const MopKaldiEdge *edges, guint n_edges);
MopKaldiEdge mop_kaldi_add_range (MopKaldiNet *net, const char *name, MopKaldiEdge x, gint64 first,
                                  gint64 width);
/* Appends @x at each of @offsets; those outside @required, if that is not NULL, are optional. */
MopKaldiEdge mop_kaldi_add_taps (MopKaldiNet *net, MopKaldiEdge x, MopInts offsets,
                                 const MopInts *required);
void mop_kaldi_set_int (MopKaldiNet *net, MopRawAttr **attrs, const char *name, gint64 number);
gint64 mop_kaldi_find_int (MopRawAttr *attrs, const char *name, gint64 fallback);
MopInts mop_kaldi_find_ints (MopRawAttr *attrs, const char *name);

/* component.c: of nnet2 and nnet3 */

/* Reads the values that follow the token <@name> into an attribute. */
void mop_kaldi_read_field (MopKaldiNet *net, const char *type, const char *name,
                           MopRawAttr **attrs);
/* The name inside the next token's angle brackets. */
const char *mop_kaldi_read_tag (MopKaldiNet *net);
MopKaldiComponent *mop_kaldi_read_component (MopKaldiNet *net, guint depth);
MopKaldiEdge mop_kaldi_add_component (MopKaldiNet *net, const char *name,
                                      const MopKaldiComponent *component, MopKaldiEdge x);

/* Each of these starts after the opening token. */
void mop_kaldi_read_nnet1 (MopKaldiNet *net);
void mop_kaldi_read_nnet2 (MopKaldiNet *net);
void mop_kaldi_read_nnet3 (MopKaldiNet *net);

/* priors.c: applies `remove-output-softmax` and `counts`. */
gboolean mop_kaldi_adjust_output (MopKaldiNet *net, MopModelFile *file, GError **error);

/* timing.c: fills in the nodes and sorts them by group, with sources first except across cycles. */
gboolean mop_kaldi_time (MopKaldiNet *net, GError **error);

/* emit.c */
void mop_kaldi_emit (MopKaldiNet *net);

/* ops/ */
extern const MopTranslator mop_kaldi_cells[], mop_kaldi_layers[], mop_kaldi_patches[],
    mop_kaldi_descriptors[], mop_kaldi_statistics[];
/* The ops that the reader makes up, which are in no file. */
extern const MopTranslator mop_kaldi_time_ops[];

/* A matrix attribute. */
MopValue *mop_kaldi_matrix (MopCall *call, const char *name);
MopValue *mop_kaldi_vector (MopCall *call, const char *name);
/* x * weights^T + bias, where the bias may be NULL. */
MopValue *mop_kaldi_affine (MopBuilder *b, MopValue *x, MopValue *weights, MopValue *bias);
/* [frames, ...] as [frames, @sizes...], in which one may be -1. */
MopValue *mop_kaldi_rows (MopBuilder *b, MopValue *x, MopInts sizes);
/* Applies the reduction @op, and drops @axis. */
MopValue *mop_kaldi_reduce (MopBuilder *b, MopOp op, MopValue *x, gint64 axis);
