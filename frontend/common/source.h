/* The source graph: what a format's reader makes of a file, before any op has a meaning.
 *
 * It is plain structs in one arena, which lives until translation ends. A reader may edit any field
 * that is not marked as the driver's. Strings and lists passed to these functions are copied, and
 * nodes may come in any order.
 */
#pragma once

#include "../../core/graph/shape.h"
#include "../../core/tensor/tensor.h"

G_BEGIN_DECLS

typedef struct _MopSource MopSource;
typedef struct _MopSourceGraph MopSourceGraph;
typedef struct _MopSourceNode MopSourceNode;

/* A tensor is an input of its graph, a constant or a node's output. In a nested graph, one that is
 * none of these stands for the tensor of the same name in the graphs around it. */
typedef struct
{
  const char *name;   /* may be NULL */
  MopStrings aliases; /* other names that it answers to */

  MopSourceNode *producer;
  MopTensor *constant; /* the source holds the reference */
  const GError *fault; /* reported if the tensor turns out to be needed */

  /* What the file declares. It is believed only of inputs, and of places where the user cuts. */
  gboolean has_dtype;
  MopDType dtype;
  MopShape shape;

  guint index; /* the driver's */
} MopSourceTensor;

typedef enum
{
  MOP_SOURCE_INTS, /* booleans and enums too; a single value is a list of one */
  MOP_SOURCE_FLOATS,
  MOP_SOURCE_STRINGS,
  MOP_SOURCE_DTYPE,
  MOP_SOURCE_SHAPE,
  MOP_SOURCE_TENSOR,
  MOP_SOURCE_GRAPH,
  MOP_SOURCE_DATA,      /* something of the format's own */
  MOP_SOURCE_REFERENCE, /* in a function: the attribute of the calling node with this name */
  MOP_SOURCE_FAULT,     /* unreadable; reported if a translator asks for it */
} MopSourceKind;

typedef struct _MopSourceAttr MopSourceAttr;
struct _MopSourceAttr
{
  MopSourceAttr *next;
  const char *name;
  MopSourceKind kind;
  gboolean read; /* set by the getters of translator.h, and by a reader for what is harmless */
  union
  {
    MopInts ints;
    MopFloats floats;
    MopStrings strings;
    MopDType dtype;
    MopShape shape;
    MopTensor *tensor;
    MopSourceGraph *graph;
    gconstpointer data;
    const char *reference;
    const GError *fault;
  };
};

struct _MopSourceNode
{
  const char *name; /* may be NULL */
  const char *op;
  const char *domain; /* NULL for the format's own ops */
  gint version;       /* of the op or its set; 0 in formats that have none */
  gboolean keep;      /* translate it even if no output depends on it, as for a write to state */
  guint n_inputs, n_outputs;
  MopSourceTensor **inputs, **outputs; /* NULL where one is left out */
  MopSourceAttr *attrs;
  /* A function that defines the op. It is inlined, unless a translator has the op's name. */
  MopSourceGraph *callee;
  gconstpointer data; /* the format's own */

  guint index; /* the driver's */
};

/* An input or output of a graph. */
typedef struct
{
  MopSourceTensor *tensor;
  MopStrings names;   /* that the IR answers to; if there are none, the tensor's name and aliases */
  const char *layout; /* such as "[N,C,H,W]", or NULL */
} MopSourcePort;

struct _MopSourceGraph
{
  MopSource *source;
  const char *name;
  GPtrArray *nodes;            /* MopSourceNode */
  GPtrArray *tensors;          /* MopSourceTensor */
  GPtrArray *inputs, *outputs; /* MopSourcePort */
  /* A function sees nothing of the graphs around it. `defaults` are the values of the attributes
   * that its caller leaves out. */
  gboolean is_function;
  MopSourceAttr *defaults;

  GHashTable *names;           /* the driver's */
  struct _MopSourcePlan *plan; /* the driver's */
};

/* The source */

/* The model's own graph, which exists from the start. */
MOP_API MopSourceGraph *mop_source_get_graph (MopSource *self);
/* A body or a function. */
MOP_API MopSourceGraph *mop_source_add_graph (MopSource *self, const char *name);

/* The value of one of the format's options: NULL or FALSE if the user gave none. */
MOP_API const char *mop_source_get_option (MopSource *self, const char *name);
MOP_API gboolean mop_source_get_flag (MopSource *self, const char *name);

MOP_API void mop_source_warn (MopSource *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* See mop_graph_set_metadata(). */
MOP_API void mop_source_set_metadata (MopSource *self, const char *key, const char *value);

/* Memory that lives as long as the source. Allocations are zeroed; copying NULL gives NULL. */
MOP_API gpointer mop_source_alloc (MopSource *self, gsize size);
#define mop_source_new0(self, Type, n) ((Type *)mop_source_alloc ((self), sizeof (Type) * (n)))
MOP_API gpointer mop_source_memdup (MopSource *self, gconstpointer data, gsize size);
MOP_API const char *mop_source_strdup (MopSource *self, const char *text);
MOP_API const char *mop_source_printf (MopSource *self, const char *format, ...)
    G_GNUC_PRINTF (2, 3);
/* Returns @data, and destroys it with the source. */
MOP_API gpointer mop_source_keep (MopSource *self, gpointer data, GDestroyNotify destroy);

/* Tensors */

/* The tensor that answers to @name, made on first mention. NULL for a NULL or empty name. */
MOP_API MopSourceTensor *mop_source_tensor (MopSourceGraph *graph, const char *name);
MOP_API MopSourceTensor *mop_source_find_tensor (const MopSourceGraph *graph, const char *name);
/* Always a new tensor, which takes @name over from any earlier one, as an in-place layer does. */
MOP_API MopSourceTensor *mop_source_add_tensor (MopSourceGraph *graph, const char *name);
MOP_API void mop_source_add_alias (MopSourceGraph *graph, MopSourceTensor *tensor,
                                   const char *alias);
MOP_API void mop_source_declare (MopSourceGraph *graph, MopSourceTensor *tensor, MopDType dtype,
                                 MopShape shape);
/* Takes over @constant or, if that is NULL, the @fault that says why there is none. */
MOP_API void mop_source_set_constant (MopSourceGraph *graph, MopSourceTensor *tensor,
                                      MopTensor *constant, GError *fault);

MOP_API MopSourcePort *mop_source_add_input (MopSourceGraph *graph, MopSourceTensor *tensor);
MOP_API MopSourcePort *mop_source_add_output (MopSourceGraph *graph, MopSourceTensor *tensor);
/* For formats that list no outputs: adds every node output that no node reads, in node order. */
MOP_API void mop_source_add_loose_ends (MopSourceGraph *graph);

/* Nodes */

/* Its inputs and outputs start as NULL. Assign the inputs; set the outputs with the next function.
 */
MOP_API MopSourceNode *mop_source_add_node (MopSourceGraph *graph, const char *name, const char *op,
                                            guint n_inputs, guint n_outputs);
/* Grows the list of outputs if need be, up to MOP_MAX_OUTPUTS. A tensor that is defined twice gets
 * a fault. */
MOP_API void mop_source_set_output (MopSourceGraph *graph, MopSourceNode *node, guint index,
                                    MopSourceTensor *tensor);

/* Attributes. @list is &node->attrs or &graph->defaults. A later one hides an earlier one. */

/* The caller fills in the union, with memory that lives as long as the source. */
MOP_API MopSourceAttr *mop_source_add_attr (MopSource *self, MopSourceAttr **list, const char *name,
                                            MopSourceKind kind);
MOP_API MopSourceAttr *mop_source_add_ints (MopSource *self, MopSourceAttr **list, const char *name,
                                            MopInts ints);
MOP_API MopSourceAttr *mop_source_add_floats (MopSource *self, MopSourceAttr **list,
                                              const char *name, MopFloats floats);
MOP_API MopSourceAttr *mop_source_add_strings (MopSource *self, MopSourceAttr **list,
                                               const char *name, MopStrings strings);
/* Takes over @tensor or, if that is NULL, the @fault that says why there is none. */
MOP_API MopSourceAttr *mop_source_add_tensor_attr (MopSource *self, MopSourceAttr **list,
                                                   const char *name, MopTensor *tensor,
                                                   GError *fault);
/* Does not mark it as read. */
MOP_API MopSourceAttr *mop_source_find_attr (MopSourceAttr *list, const char *name);

G_END_DECLS
