/* Passes as objects, for other languages. C code can use core/rewrite/pass.h. */
#pragma once

#include "../core/handles/editor.h"

#ifndef MOP_STABLE_ONLY
#include "../core/rewrite/pass.h"
#endif

G_BEGIN_DECLS

#define MOP_TYPE_PASS (mop_pass_get_type ())

/**
 * MopPass:
 * @parent_instance: the parent instance
 *
 * A named edit of a graph: one of Mop's own, from [func@Pass.find], or a subclass that implements
 * [vfunc@Pass.edit].
 *
 * Since: 0.1
 */
MOP_API
G_DECLARE_DERIVABLE_TYPE (MopPass, mop_pass, MOP, PASS, GObject)

/**
 * MopPassClass:
 * @parent_class: the parent class
 * @applies: whether a graph is worth editing; every graph is, if this is not implemented
 * @edit: edits one graph, after each of its bodies. The editor is good only during the call, which
 *   may be running for several models at once.
 *
 * What a pass implements.
 *
 * Since: 0.1
 */
struct _MopPassClass
{
  GObjectClass parent_class;

  gboolean (*applies) (MopPass *self, MopGraph *graph);
  gboolean (*edit) (MopPass *self, MopEditor *editor, GError **error);

  /*< private >*/
  gpointer padding[6];
};

/**
 * mop_pass_find:
 * @name: a name that `mop-inspect` lists
 * @error: says that there is no such pass, and what may have been meant
 *
 * Looks up a pass by its name, built in or registered.
 *
 * Returns: (transfer full): the pass
 *
 * Since: 0.1
 */
MOP_API MopPass *mop_pass_find (const char *name, GError **error);

/**
 * mop_pass_list_names:
 * @group: "middle" or "back"
 * @error: names a cycle among the constraints
 *
 * Lists the passes of `middle` or `back`.
 *
 * Returns: (transfer full): the passes of @group, enabled or not, in the order in which they run
 *
 * Since: 0.1
 */
MOP_API char **mop_pass_list_names (const char *group, GError **error);

/**
 * mop_pass_register:
 * @self: a pass with a name and a group
 * @error: says that the name is taken
 *
 * Adds the pass to its group for the life of the process.
 *
 * Returns: whether it was registered
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pass_register (MopPass *self, GError **error);

/**
 * mop_pass_run:
 * @self: a pass, which need be neither registered nor enabled
 * @graph: the graph to edit; if the pass fails, it may be left half edited
 * @cancellable: (nullable): stops the work
 * @error: why it failed
 *
 * Runs this one pass, which edits the graph in place.
 *
 * Returns: whether it succeeded
 *
 * Since: 0.1
 */
MOP_API gboolean mop_pass_run (MopPass *self, MopGraph *graph, GCancellable *cancellable,
                               GError **error);

#ifndef MOP_STABLE_ONLY
/* Adds a pass that MOP_DEFINE_PASS defined to `middle` or `back`. Its constraints are checked when
 * the group is listed. */
MOP_UNSTABLE gboolean mop_register_pass (const char *group, const MopPassInfo *pass,
                                         GError **error);
#endif

G_END_DECLS
