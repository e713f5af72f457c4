// Three kinds of archive share the extension: PyG's names, SciPy's save_npz, and Shchur and others' adj_* and attr_*.
#include "engine/formats/arrays/npy.h"
#include "engine/formats/graphs/array_graph.h"
#include "engine/formats/graphs/readers.h"

namespace gnnscope {

Dataset readNumpy(GraphReading& reading)
{
    NamedArrays arrays;
    if (holdsFiles(reading.file)) {
        arrays.addArchive(reading.file);
    } else {
        arrays.add("edge_index", readNpy(reading.file));
    }
    return graphFromArrays(reading, std::move(arrays), "NumPy");
}

} // namespace gnnscope
