/* The parts of MXNet's reader. */
#pragma once

#include "frontend/mxnet/mxnet.h"

/* The first eight bytes of a .params file. */
#define MOP_MXNET_PARAMS_MAGIC "\x12\x01\0\0\0\0\0"

/* Name, with no "arg:" or "aux:", to MopTensor. */
GHashTable *mop_mxnet_read_params (MopStorage *storage, GError **error);

/* The dense form of a sparse array. For row_sparse, @starts is NULL and @indices lists the rows
 * that
 * @values holds; for CSR, they are where each row starts and the column of each value. */
MopTensor *mop_mxnet_new_sparse (MopInts shape, MopTensor *values, MopTensor *starts,
                                 MopTensor *indices, GError **error);

/* Adds the symbol's nodes to the model. @absence says why a parameter is not among @params. */
gboolean mop_mxnet_read_symbol (MopRawModel *model, MopStorage *storage, GHashTable *params,
                                const char *absence, GError **error);
void mop_mxnet_add_attribute (MopRawModel *model, MopRawAttr **list, const char *name,
                              const char *text);
gboolean mop_mxnet_dtype_from_number (gint64 number, MopDType *dtype);

/* Makes inputs of the @variables that the outputs need, with the ranks that their users imply. */
void mop_mxnet_add_inputs (MopRawGraph *graph, const GPtrArray *variables);
