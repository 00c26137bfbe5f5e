/* Lazy tensors.
 *
 * A tensor is an immutable, reference-counted expression over stored bytes. Making one touches no
 * weights; its one ability is to produce any run of its elements, in row-major order, on any
 * thread. In memory, types narrower than a byte take a byte each (i4 sign-extended).
 *
 * Constructors return a new reference and take none of their arguments'. Those that derive a tensor
 * expect arguments that inference has already checked. They return NULL when the result can be had
 * neither lazily nor within MOP_MAX_COMPUTED_SIZE, and pass a NULL operand on, so that calls chain.
 */
#pragma once

#include "../base/lists.h"
#include "dtype.h"
#include "storage.h"

G_BEGIN_DECLS

/* The most bytes of a derived tensor that are ever held in memory at once. */
#define MOP_MAX_COMPUTED_SIZE ((gsize)16 << 20)

/* These fields are for reading; each kind of tensor keeps its own after them. */
typedef struct _MopTensor
{
  MopDType dtype;
  MopInts shape;
  gint64 count; /* the product of the shape */
} MopTensor;

MOP_UNSTABLE MopTensor *mop_tensor_ref (MopTensor *self);
MOP_UNSTABLE void mop_tensor_unref (MopTensor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MopTensor, mop_tensor_unref)

/* Checks a shape that came from a file: its rank, its signs and that its size fits in 63 bits. */
MOP_UNSTABLE gboolean mop_tensor_check_shape (MopDType dtype, MopInts shape, gint64 *count,
                                              GError **error);

/* Sources */

/* Copies @data, which is in the in-memory form. */
MOP_UNSTABLE MopTensor *mop_tensor_new (MopDType dtype, MopInts shape, gconstpointer data);
/* Hands back uninitialized @data, to be filled before the tensor is first used. */
MOP_UNSTABLE MopTensor *mop_tensor_new_blank (MopDType dtype, MopInts shape, gpointer *data);
/* Little-endian, row-major, narrow types packed as the IR packs them. Checks the shape, and that
 * @size is exactly what the shape needs and lies inside @storage. */
MOP_UNSTABLE MopTensor *mop_tensor_new_stored (MopDType dtype, MopInts shape, MopStorage *storage,
                                               guint64 offset, guint64 size, GError **error);

typedef gboolean (*MopReadFunc) (gpointer user_data, gint64 first, gint64 count, gpointer out,
                                 GError **error);
/* A tensor that @read computes. It is called on several threads at once. */
MOP_UNSTABLE MopTensor *mop_tensor_new_computed (MopDType dtype, MopInts shape, MopReadFunc read,
                                                 gpointer user_data, GDestroyNotify destroy);
/* The same for a @read that reads @operand, which @user_data keeps alive. Knowing that bounds the
 * depth of a chain of such tensors, and keeps their reads efficient. */
MOP_INTERNAL MopTensor *mop_tensor_new_derived (MopDType dtype, MopInts shape, MopTensor *operand,
                                                MopReadFunc read, gpointer user_data,
                                                GDestroyNotify destroy);

/* Views: no element changes. A view of a view is one view, and one that changes nothing is its
 * base. */

MOP_UNSTABLE MopTensor *mop_tensor_reshape (MopTensor *self, MopInts shape);
MOP_UNSTABLE MopTensor *mop_tensor_transpose (MopTensor *self, MopInts order);
/* Takes @count elements of @axis, from @start, @step apart; @step may be negative. */
MOP_UNSTABLE MopTensor *mop_tensor_slice (MopTensor *self, guint axis, gint64 start, gint64 step,
                                          gint64 count);
/* By NumPy's rules. */
MOP_UNSTABLE MopTensor *mop_tensor_broadcast (MopTensor *self, MopInts shape);
MOP_UNSTABLE MopTensor *mop_tensor_concat (MopTensor *const *parts, guint n_parts, guint axis);
/* A tensor with the values of @self in the same proportions, in whatever order reads fastest. */
MOP_INTERNAL MopTensor *mop_tensor_unordered (MopTensor *self);

/* Arithmetic */

/* Floats round to nearest even, and truncate and saturate on the way to an integer (NaN gives 0);
 * integers wrap; whatever is not 0 is true. */
MOP_UNSTABLE MopTensor *mop_tensor_cast (MopTensor *self, MopDType dtype);

#define MOP_MAX_MAP_OPERANDS 3
/* Computes @n results; @out may be the same memory as @in[0]. */
typedef void (*MopMapFunc) (gsize n, gconstpointer const *in, gpointer out);
/* Applies @func to @operands, each broadcast to @shape. They and the result are all of one type. */
MOP_UNSTABLE MopTensor *mop_tensor_map (MopMapFunc func, MopTensor *const *operands,
                                        guint n_operands, MopInts shape);

/* Identity */

/* A digest of how a tensor is made. While they live, tensors with the same one have the same type
 * and elements, though maybe in different shapes. */
typedef struct
{
  guint64 low, high;
} MopTensorId;

MOP_INTERNAL MopTensorId mop_tensor_identify (const MopTensor *self);
/* For a GHashTable whose keys start with a MopTensorId. */
MOP_INTERNAL guint mop_tensor_id_hash (gconstpointer id);
MOP_INTERNAL gboolean mop_tensor_id_equal (gconstpointer a, gconstpointer b);

/* Reading */

MOP_UNSTABLE gboolean mop_tensor_read (MopTensor *self, gint64 first, gint64 count, gpointer out,
                                       GError **error);
/* The same, cast to @dtype. */
MOP_UNSTABLE gboolean mop_tensor_read_as (MopTensor *self, MopDType dtype, gint64 first,
                                          gint64 count, gpointer out, GError **error);
/* All the elements, aligned, computed once and kept as long as the tensor; never NULL on success,
 * even when there are none. For small tensors: past MOP_MAX_COMPUTED_SIZE it fails. */
MOP_UNSTABLE gconstpointer mop_tensor_get_data (MopTensor *self, GError **error);
/* The work that this thread has done on tensors so far. A step is one element passing through one
 * function; a call, and an element that is kept in memory, count as several. */
MOP_INTERNAL guint64 mop_tensor_count_steps (void);
/* Roughly, the steps that reading one element takes. */
MOP_INTERNAL guint mop_tensor_get_cost (const MopTensor *self);
/* Whether a run of it is gathered from many short pieces of a file, as a transposed one's is. */
MOP_INTERNAL gboolean mop_tensor_is_scattered (const MopTensor *self);

/* Like mop_tensor_read(), but leaves narrow types packed as in a file. @first is a multiple of 8,
 * and @out still has room for the in-memory form. */
MOP_INTERNAL gboolean mop_tensor_read_packed (MopTensor *self, gint64 first, gint64 count,
                                              gpointer out, GError **error);
/* The bytes that @count elements take in a file. */
MOP_UNSTABLE guint64 mop_packed_size (MopDType dtype, gint64 count);
/* The bytes that it takes in a file. */
MOP_INTERNAL guint64 mop_tensor_get_stored_size (const MopTensor *self);
/* If a storage has just those bytes in one run, returns it and sets @offset; else NULL. */
MOP_INTERNAL MopStorage *mop_tensor_find_stored (MopTensor *self, guint64 *offset);

G_END_DECLS
