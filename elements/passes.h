/* The two groups of passes: the built-in ones, and those that plug-ins add. */
#pragma once

#include "../core/rewrite/run.h"

G_BEGIN_DECLS

/* The names of the groups, in the order in which they run; NULL-terminated. */
MOP_API const char *const mop_pass_groups[];

/* A group's MopPassInfo, anchors and disabled ones included, in the order in which they run. */
MOP_API GPtrArray *mop_list_passes (const char *group, GError **error);
/* The pass called @name in @group, or in either if that is NULL. The error suggests near names. */
MOP_API const MopPassInfo *mop_find_pass (const char *group, const char *name, GError **error);
/* Adds a pass, which must last as long as the process. Constraints are checked when it is listed.
 */
MOP_API gboolean mop_register_pass (const char *group, const MopPassInfo *pass, GError **error);

G_END_DECLS
