#include "tools/inspect-elements.h"

#include "core/pipeline/private.h"
#include "mop/unstable.h"

#include <dlfcn.h>
#include <stdio.h>

static char *
describe_type (GParamSpec *pspec)
{
  if (G_IS_PARAM_SPEC_ENUM (pspec))
    {
      GEnumClass *choices = G_PARAM_SPEC_ENUM (pspec)->enum_class;
      GString *text = g_string_new (NULL);

      for (guint i = 0; i < choices->n_values; i++)
        g_string_append_printf (text, "%s%s", i ? "|" : "", choices->values[i].value_nick);
      return g_string_free (text, FALSE);
    }
  if (G_IS_PARAM_SPEC_INT (pspec))
    return g_strdup_printf ("%d..%d", G_PARAM_SPEC_INT (pspec)->minimum,
                            G_PARAM_SPEC_INT (pspec)->maximum);
  return g_strdup (G_IS_PARAM_SPEC_STRING (pspec)    ? "text"
                   : G_IS_PARAM_SPEC_BOOLEAN (pspec) ? "true|false"
                   : G_IS_PARAM_SPEC_DOUBLE (pspec)  ? "number"
                                                     : g_type_name (pspec->value_type));
}

static char *
describe_default (GParamSpec *pspec)
{
  const GValue *value = g_param_spec_get_default_value (pspec);

  if (G_VALUE_HOLDS_STRING (value))
    return g_value_get_string (value) ? mop_launch_quote (g_value_get_string (value)) : NULL;
  if (G_VALUE_HOLDS_BOOLEAN (value))
    return g_strdup (g_value_get_boolean (value) ? "true" : "false");
  if (G_VALUE_HOLDS_ENUM (value))
    return g_strdup (
        g_enum_get_value (G_PARAM_SPEC_ENUM (pspec)->enum_class, g_value_get_enum (value))
            ->value_nick);
  if (G_VALUE_HOLDS_DOUBLE (value))
    return g_strdup (g_ascii_dtostr ((char[G_ASCII_DTOSTR_BUF_SIZE]){ 0 }, G_ASCII_DTOSTR_BUF_SIZE,
                                     g_value_get_double (value)));
  return g_value_fits_pointer (value) ? NULL : g_strdup_value_contents (value);
}

void
mop_inspect_show_origin (gconstpointer address)
{
  Dl_info own, found;

  if (dladdr (mop_get_version (), &own) && dladdr (address, &found))
    printf ("Plug-in:    %s\n",
            found.dli_fbase == own.dli_fbase ? "none; built in" : found.dli_fname);
}

/* Something that lies in the file which defines the element. The name of a type does, unless the
 * type is made on demand for a format. */
static gconstpointer
find_definition (MopElementClass *klass)
{
  for (const MopFormat *const *format = mop_format_list (); *format; format++)
    {
      g_autofree char *parser = g_strconcat ((*format)->name, "parse", NULL);

      if (g_str_equal (parser, klass->name))
        return *format;
    }
  return G_OBJECT_CLASS_NAME (klass);
}

static void
show_lineage (GType type)
{
  if (g_type_parent (type))
    show_lineage (g_type_parent (type));
  printf ("  %*s%s\n", 2 * ((int)g_type_depth (type) - 1), "", g_type_name (type));
}

static void
show_pads (MopElementClass *klass)
{
  printf ("\nPads:\n");
  if (klass->accepts)
    printf ("  %-7s %s\n", klass->max_sink_pads > 1 ? "sink_N" : "sink", klass->accepts);
  if (klass->max_src_pads > 0)
    printf ("  %-7s %s\n", klass->max_src_pads > 1 ? "src_N" : "src",
            klass->produces ? klass->produces : "the type that it receives");
}

static void
show_properties (MopElementClass *klass)
{
  guint n;
  g_autofree GParamSpec **pspecs = g_object_class_list_properties (G_OBJECT_CLASS (klass), &n);

  printf ("\nProperties:\n");
  for (guint i = 0; i < n; i++)
    {
      g_autofree char *takes = describe_type (pspecs[i]), *initial = describe_default (pspecs[i]);
      const char *blurb = g_param_spec_get_blurb (pspecs[i]);

      printf ("  %-20s %s%s%s%s\n      %s\n", pspecs[i]->name, takes,
              mop_property_is_required (pspecs[i]) ? ", required" : "", initial ? ", default " : "",
              initial ? initial : "", blurb ? blurb : "");
    }
}

static void
show_signals (GType type)
{
  const char *heading = "\nSignals:\n";

  for (; type != G_TYPE_OBJECT; type = g_type_parent (type))
    {
      guint n;
      g_autofree guint *ids = g_signal_list_ids (type, &n);

      for (guint i = 0; i < n; i++, heading = "")
        {
          GSignalQuery signal;

          g_signal_query (ids[i], &signal);
          printf ("%s  %-20s (%s", heading, signal.signal_name, g_type_name (type));
          for (guint k = 0; k < signal.n_params; k++)
            printf (", %s", g_type_name (signal.param_types[k] & ~G_SIGNAL_TYPE_STATIC_SCOPE));
          printf (")\n");
        }
    }
}

void
mop_inspect_show_element (GType type)
{
  g_autoptr (MopElementClass) klass = g_type_class_ref (type);

  printf ("Element %s: %s\n\n", klass->name, klass->description);
  mop_inspect_show_origin (find_definition (klass));
  printf ("\nType:\n");
  show_lineage (type);
  show_pads (klass);
  show_properties (klass);
  show_signals (type);
}

void
mop_inspect_list_elements (char **kinds)
{
  printf ("Elements:\n");
  for (char **kind = kinds; *kind; kind++)
    {
      g_autoptr (MopElementClass) klass = g_type_class_ref (mop_element_find_kind (*kind));

      printf ("  %-28s %s\n", *kind, klass->description);
    }
}
