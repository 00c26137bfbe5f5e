/* Plug-ins: shared objects that add elements, passes and translators. */
#pragma once

#include "../base/base.h"

#ifndef MOP_STABLE_ONLY
#include "../graph/node.h"
#include "element.h"
#endif

G_BEGIN_DECLS

/**
 * mop_plugin_load:
 * @path: (type filename): a plug-in, or a folder whose `.so` files are plug-ins
 * @error: why one could not be loaded
 *
 * Loads a plug-in. Plug-ins stay for the life of the process; loading one again does nothing. Load
 * them before starting a pipeline.
 *
 * Returns: whether all were loaded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_plugin_load (const char *path, GError **error);

/**
 * mop_plugin_load_default:
 * @error: why one could not be loaded; every call gives the same answer
 *
 * Loads what `MOP_PLUGIN_PATH` lists, once. Making an element does this too.
 *
 * Returns: whether all were loaded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_plugin_load_default (GError **error);

/* The scanner reads macros in any other conditional. */
#ifndef __GI_SCANNER__
#ifndef MOP_STABLE_ONLY
/* The version, and the layout of these structs, are compiled into a plug-in. */
#define MOP_PLUGIN_ABI                                                                             \
  ((guint64)MOP_MAJOR_VERSION << 56 | (guint64)MOP_MINOR_VERSION << 48                             \
   | (guint64)sizeof (MopElementClass) << 24 | sizeof (MopNode) << 12 | sizeof (MopValue))

/* So are the numbers of ops and choices, and the order of operands and attributes. This is the hash
 * (FNV-1a) of the table as it is in the headers that the caller was built with. */
static inline guint64
mop_plugin_hash_ops (void)
{
  /* clang-format off */
#define MOP_CHOICES(...) #__VA_ARGS__,
#define MOP_OP(Name, name, opset, inputs, attrs, ...) #Name #opset #inputs #attrs,
#define MOP_VARIADIC_OP(Name, name, opset, inputs, attrs, ...) #Name #opset #inputs "..." #attrs,
  static const char *const rows[] = {
#include "../ops/table.def"
  };
#undef MOP_CHOICES
#undef MOP_OP
#undef MOP_VARIADIC_OP
  /* clang-format on */
  guint64 hash = G_GUINT64_CONSTANT (0xcbf29ce484222325);

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    for (const char *c = rows[i]; *c; c++)
      hash = (hash ^ (guchar)*c) * G_GUINT64_CONSTANT (0x100000001b3);
  return hash;
}

typedef struct
{
  guint64 abi; /* the rest is read only if this fits */
  guint64 (*hash_ops) (void);
  gboolean (*init) (GError **error);
} MopPluginInfo;

/* Makes a shared object a plug-in. @init registers what it adds. */
#define MOP_DEFINE_PLUGIN(init)                                                                    \
  MOP_API const MopPluginInfo mop_plugin_info;                                                     \
  const MopPluginInfo mop_plugin_info = { MOP_PLUGIN_ABI, mop_plugin_hash_ops, init }
#endif
#endif

G_END_DECLS
