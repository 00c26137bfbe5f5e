/* Pipelines from text. */
#pragma once

#include "pipeline.h"

G_BEGIN_DECLS

/**
 * mop_parse_launch:
 * @line: such as "filesrc location=net.onnx ! parse ! middle ! back ! irsink location=net.xml"
 * @error: a %MOP_ERROR_USAGE that starts with the column of the fault
 *
 * Builds and links the elements of a launch line.
 *
 * Returns: (transfer full): the pipeline that @line describes
 *
 * Since: 0.1
 */
MOP_API MopPipeline *mop_parse_launch (const char *line, GError **error);

/**
 * mop_parse_launch_full: (skip)
 * @line: a launch line
 * @fault: (out) (optional): the offset in bytes of what @error is about, or -1
 * @error: as for [func@parse_launch]
 *
 * Like [func@parse_launch], but also says where the line is wrong.
 *
 * Returns: (transfer full): the pipeline that @line describes
 *
 * Since: 0.1
 */
MOP_API MopPipeline *mop_parse_launch_full (const char *line, gssize *fault, GError **error);

/**
 * mop_parse_launchv:
 * @argv: (array zero-terminated=1): the words of a launch line, as for [func@launch_join]
 * @error: as for [func@parse_launch]
 *
 * Like [func@parse_launch], for a program's arguments.
 *
 * Returns: (transfer full): the pipeline that @argv describes
 *
 * Since: 0.1
 */
MOP_API MopPipeline *mop_parse_launchv (const char *const *argv, GError **error);

/**
 * mop_launch_join:
 * @argv: (array zero-terminated=1): words that a shell has already split and unquoted
 *
 * Joins command-line arguments into a launch line. In a word of the form `property=value` the value
 * is taken literally, less one pair of double quotes around all of it. Any other word is launch
 * syntax, and may be a whole line.
 *
 * Returns: (transfer full): the launch line
 *
 * Since: 0.1
 */
MOP_API char *mop_launch_join (const char *const *argv);

/**
 * mop_launch_quote:
 * @value: the value of a property
 *
 * Makes any text, such as a path, safe to put in a launch line.
 *
 * Returns: (transfer full): @value, quoted if need be, so that both a launch line and a shell read
 *   it back unchanged
 *
 * Since: 0.1
 */
MOP_API char *mop_launch_quote (const char *value);

G_END_DECLS
