// Uses one element alone, and walks the graph.
//
//   valac --pkg mop-1.0 inspect.vala
//   ./inspect net.onnx

int main (string[] args) {
    try {
        var parser = (Mop.Parser) Mop.Element.make ("parse");
        var graph = parser.read (new Mop.ModelFile.for_path (args[1], null), null);

        graph.list_nodes (null).foreach ((node) => print ("%s\n", node.get_op ()));
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
