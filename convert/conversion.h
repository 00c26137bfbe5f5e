/* mop-convert's command line, for programs and bindings. */
#pragma once

#include "../core/pipeline/pipeline.h"

G_BEGIN_DECLS

/**
 * MopVerbosity:
 * @MOP_VERBOSITY_QUIET: errors only
 * @MOP_VERBOSITY_NORMAL: warnings and reports too, and the progress of long work
 * @MOP_VERBOSITY_VERBOSE: pad types and times too
 * @MOP_VERBOSITY_DEBUG: the debug log too
 *
 * How much the user wants to be shown.
 *
 * Since: 0.2
 */
typedef enum
{
  MOP_VERBOSITY_QUIET,
  MOP_VERBOSITY_NORMAL,
  MOP_VERBOSITY_VERBOSE,
  MOP_VERBOSITY_DEBUG,
} MopVerbosity;

#define MOP_TYPE_CONVERSION (mop_conversion_get_type ())

/**
 * MopConversion:
 *
 * One command line of `mop-convert`, which stands for a pipeline.
 *
 * Since: 0.2
 */
MOP_API
G_DECLARE_FINAL_TYPE (MopConversion, mop_conversion, MOP, CONVERSION, GObject)

/**
 * MopConversionClass:
 * @parent_class: the parent class
 *
 * The class of [class@Conversion], which is final.
 *
 * Since: 0.2
 */

/**
 * mop_conversion_new:
 * @arguments: (array zero-terminated=1) (element-type filename): the words after the program's name
 * @error: a %MOP_ERROR_USAGE
 *
 * Reads a command line of `mop-convert`.
 *
 * Returns: (transfer full): the conversion that it asks for
 *
 * Since: 0.2
 */
MOP_API MopConversion *mop_conversion_new (const char *const *arguments, GError **error);

/**
 * mop_conversion_get_flag:
 * @self: a conversion
 * @name: the full name of a flag, without the dashes before it
 *
 * Looks up a flag. Those that say what to show, such as `progress`, are the caller's to act on.
 *
 * Returns: (nullable) (type filename): its value, which is "true" for a switch that is on
 *
 * Since: 0.2
 */
MOP_API const char *mop_conversion_get_flag (MopConversion *self, const char *name);

/**
 * mop_conversion_get_verbosity:
 * @self: a conversion
 *
 * Gets the verbosity that `--log_level`, `--verbose` and `--silent` select together.
 *
 * Returns: how much to show
 *
 * Since: 0.2
 */
MOP_API MopVerbosity mop_conversion_get_verbosity (MopConversion *self);

/**
 * mop_conversion_set_bytes:
 * @self: a conversion
 * @bytes: the contents of the model
 *
 * Gives the model from memory. The path on the command line is then only its name.
 *
 * Since: 0.2
 */
MOP_API void mop_conversion_set_bytes (MopConversion *self, GBytes *bytes);

/**
 * mop_conversion_spell_line:
 * @self: a conversion
 * @error: says which flag is wrong
 *
 * Loads the plug-ins of `--extensions`, checks the flags, and writes them as a launch line.
 *
 * Returns: (transfer full): the line
 *
 * Since: 0.2
 */
MOP_API char *mop_conversion_spell_line (MopConversion *self, GError **error);

/**
 * mop_conversion_make_pipeline:
 * @self: a conversion
 * @error: says which flag is wrong
 *
 * Builds the pipeline of [method@Conversion.spell_line]. Its last element is the sink.
 *
 * Returns: (transfer full): a pipeline that is ready to run
 *
 * Since: 0.2
 */
MOP_API MopPipeline *mop_conversion_make_pipeline (MopConversion *self, GError **error);

/**
 * mop_conversion_reword:
 * @self: a conversion
 * @text: the text of a message or an error
 *
 * Puts flags in place of the properties that a message names: `batch=2` becomes `--batch 2`.
 *
 * Returns: (transfer full): the text for a user who gave flags
 *
 * Since: 0.2
 */
MOP_API char *mop_conversion_reword (MopConversion *self, const char *text);

G_END_DECLS
