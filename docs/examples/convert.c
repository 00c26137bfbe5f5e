/* Converts a model.
 *
 *   cc convert.c -o convert $(pkg-config --cflags --libs mop-1.0)
 *   ./convert net.onnx net.xml
 */
#include <mop/mop.h>

static gboolean
convert (const char *model, const char *xml, GError **error)
{
  g_autoptr (MopPipeline) pipeline =
      mop_parse_launch ("filesrc name=in ! parse ! middle ! back ! irsink name=out", error);

  if (!pipeline)
    return FALSE;
  g_object_set (mop_pipeline_get_by_name (pipeline, "in"), "location", model, NULL);
  g_object_set (mop_pipeline_get_by_name (pipeline, "out"), "location", xml, NULL);
  return mop_pipeline_run (pipeline, error);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc != 3)
    {
      g_printerr ("usage: %s MODEL XML\n", argv[0]);
      return 2;
    }
  if (!convert (argv[1], argv[2], &error))
    g_printerr ("%s\n", error->message);
  return error != NULL;
}
