/* Reading the program that torch.export saved. A fault in its JSON is kept by the document, and the
 * functions here go on with harmless values. */
#pragma once

#include "frontend/common/json.h"
#include "frontend/pytorch/pytorch.h"

typedef struct
{
  MopRawModel *model;
  MopJson *json;
  GHashTable *rows;   /* MopTranslator, by domain and op */
  GHashTable *ranges; /* the JSON of each size's limits, by symbol */
  GPtrArray *foreign; /* MopTorchVariable: the first results of ops that ATen does not define */
  gboolean has_complex;
  guint n_steps; /* through views, on behalf of writes */
} MopTorchReader;

/* types.c */

/* What the archive states of a tensor. Sizes and strides are those of the example, or -1. */
typedef struct
{
  const char *problem; /* why the IR has no such tensor, or NULL */
  MopDType dtype;
  gboolean is_complex, is_number;
  MopShape shape;
  MopInts sizes, strides;
  gint64 offset;
} MopTorchType;

/* FALSE if the IR has no such type. A complex one gives that of its parts. */
gboolean mop_torch_find_dtype (gint64 code, MopDType *dtype);
const MopTorchType *mop_torch_read_type (MopTorchReader *r, MopJson *json,
                                         const MopJsonValue *meta);
const MopTorchType *mop_torch_number_type (MopTorchReader *r, MopDType dtype);
/* Whether its sizes and strides are all known. */
gboolean mop_torch_has_layout (const MopTorchType *type);
/* As in MopTorchNode. */
MopInts mop_torch_memory_order (MopTorchReader *r, const MopTorchType *type);
/* A table from the keys of @object to its members, which lives as long as the raw model. */
GHashTable *mop_torch_index (MopTorchReader *r, MopJson *json, const MopJsonValue *object);

/* aliases.c */

typedef enum
{
  MOP_TORCH_APART,
  MOP_TORCH_SHARED,
  MOP_TORCH_PERHAPS_SHARED,
} MopTorchSharing;

/* A tensor as PyTorch sees it: its contents change when it, or a view of its memory, is written. */
typedef struct _MopTorchVariable MopTorchVariable;
struct _MopTorchVariable
{
  MopRawTensor *tensor; /* its contents after `n_writes` */
  const MopTorchType *type;
  MopTorchVariable *base; /* the owner of its memory, which may be itself */
  guint n_writes;         /* to that memory */
  gboolean was_read;

  /* For a view. */
  MopTorchVariable *parent;
  MopTorchSharing sharing;
  gboolean is_doubtful; /* some view between it and the base is only perhaps one */
  const MopRawNode *node;
  const MopTorchOp *op;
  guint operand, result;
};

/* The names of one graph of the archive. */
typedef struct
{
  MopTorchReader *reader;
  MopRawGraph *graph;
  const char *prefix; /* for the tensors of a body that is read in place */
  GHashTable *variables, *types;
} MopTorchScope;

MopTorchVariable *mop_torch_variable_new (MopTorchScope *s, const char *name,
                                          const MopTorchType *type);
/* Notes what @view, which @node has just made from @parent, shares with it. @op may be NULL. */
void mop_torch_relate (MopTorchScope *s, MopTorchVariable *view, MopTorchVariable *parent,
                       const MopTorchOp *op, guint operand, guint result);
/* Its contents as they are now. */
MopRawTensor *mop_torch_load (MopTorchScope *s, MopTorchVariable *variable);
void mop_torch_store (MopTorchScope *s, MopTorchVariable *variable, MopRawTensor *contents);

/* nodes.c */

/* A node with no operands yet, and room for @room of them. */
MopRawNode *mop_torch_add_node (MopTorchScope *s, const char *domain, const char *op, guint room,
                                const MopTorchType *type);
/* Makes @tensor its next operand, and the argument @name. */
void mop_torch_add_operand (MopTorchScope *s, MopRawNode *node, const char *name,
                            MopRawTensor *tensor);
MopRawTensor *mop_torch_add_tensor (MopTorchScope *s, const char *name, const MopTorchType *type);
void mop_torch_set_fault (MopTorchScope *s, MopRawTensor *tensor, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
GHashTable *mop_torch_index_rows (MopRawModel *model, const MopFormat *format);
void mop_torch_read_node (MopTorchScope *s, const MopJsonValue *json);

/* arguments.c */

/* The one member of a union. */
const MopJsonValue *mop_torch_choice (MopTorchReader *r, const MopJsonValue *json);
/* Appends the variables that an argument holds: NULL for None, and new ones for literals. */
void mop_torch_list_variables (MopTorchScope *s, const MopJsonValue *argument,
                               GPtrArray *variables);
/* Appends the JSON of each name that an argument holds, and NULL for anything else. */
void mop_torch_list_names (MopTorchReader *r, const MopJsonValue *argument, GPtrArray *names);
/* Gives @node its attributes, and appends its operands. Without a @signature all of them count. */
void mop_torch_read_arguments (MopTorchScope *s, MopRawNode *node, const MopJsonValue *inputs,
                               const char *signature, GPtrArray *operands);

/* graph.c */

void mop_torch_scope_init (MopTorchScope *s, MopTorchReader *r, MopRawGraph *graph,
                           const MopJsonValue *json);
/* A new variable of the type that the graph states for @name, which then stands for it. */
MopTorchVariable *mop_torch_define (MopTorchScope *s, const MopJsonValue *name);
void mop_torch_read_nodes (MopTorchScope *s, const MopJsonValue *graph);
/* A branch or a loop's body, as a function. */
MopRawGraph *mop_torch_read_body (MopTorchReader *r, const MopJsonValue *body);

/* weights.c */

typedef struct _MopTorchWeights MopTorchWeights;

/* They live as long as the raw model. */
MopTorchWeights *mop_torch_weights_open (MopTorchReader *r, MopModelFile *folder,
                                         const char *program, GError **error);
/* A complex tensor has a last axis for its parts. @memory is set to what tied weights have in
 * common. */
MopTensor *mop_torch_weights_get (MopTorchWeights *self, const char *name, const MopTorchType *type,
                                  gconstpointer *memory, GError **error);
/* A document that lives as long as the raw model. */
MopJson *mop_torch_open_json (MopRawModel *model, MopModelFile *folder, const char *path,
                              GError **error);

/* program.c */

gboolean mop_torch_read_program (MopTorchReader *r, MopRawGraph *graph, MopTorchWeights *weights,
                                 GError **error);

/* results.c */

/* The dictionary keys that lead to each of the program's results, joined by dots; NULL for a result
 * that has none. */
GPtrArray *mop_torch_name_results (MopTorchReader *r, const MopJsonValue *tree);

/* ops/own.c */

const MopTranslator *mop_torch_find_own (const MopRawNode *node);
