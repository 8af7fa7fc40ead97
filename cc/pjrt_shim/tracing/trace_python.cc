#include "cc/pjrt_shim/tracing/trace_python.h"

#include <cstdlib>
#include <mutex>
#include <span>
#include <string_view>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "pybind11/embed.h"

namespace sgraph {
namespace {

namespace py = pybind11;

// Defines `export`, which returns an artifact's bytes or a traceback's text.
constexpr char kExport[] = R"(
import glob, importlib.util, linecache, os, sys, tempfile, traceback

def bazel_folders():
    program = os.path.realpath("/proc/self/exe")
    for root in (os.environ.get("RUNFILES_DIR"), program + ".runfiles"):
        if root and os.path.isdir(root):
            root = glob.escape(root)
            return glob.glob(root + "/*/python") + glob.glob(root + "/*/site-packages")
    return []

def export(source, function, types, donate, axes, deterministic, path):
    try:
        sys.path[:0] = [p for p in map(os.fsdecode, path) if p not in sys.path]
        if not importlib.util.find_spec("sgraph"):
            sys.path += bazel_folders()
        import sgraph as sg

        source, name = source.decode(), f"<source {hash(source) % 16**6:06x}>"
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
        scope = {"__name__": "__sgraph_host__"}
        exec(compile(source, name, "exec"), scope)
        types = [getattr(sg, d + "_" * (d == "bool"))[tuple(shape)] for d, shape in types]
        graph = sg.trace(eval(function, scope), *types)
        mesh = sg.Mesh(*(sg.Axis(n.decode(), size) for n, size in axes)) if axes else None
        with tempfile.TemporaryDirectory() as folder:
            file = os.path.join(folder, "traced.sgraph")
            sg.export(graph, file, mesh=mesh, donate=donate, deterministic=deterministic)
            with open(file, "rb") as stream:
                return stream.read()
    except BaseException as error:  # Even sys.exit must not end the host.
        lines = traceback.format_exception(type(error), error, error.__traceback__.tb_next)
        return "".join(lines).rstrip().encode(errors="backslashreplace").decode()
)";

void StartPython() {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (Py_IsInitialized()) return;
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  // Signals and streams stay the host's. Python never ends, so never flushes.
  config.install_signal_handlers = 0;
  config.configure_c_stdio = 0;
  config.buffered_stdio = 0;
  config.write_bytecode = 0;
  // From this it finds its library, unless $PYTHONHOME says otherwise.
  PyConfig_SetBytesString(&config, &config.executable,
                          SGRAPH_PYTHON_HOME "/bin/python3");
  try {
    py::initialize_interpreter(&config, 0, nullptr,
                               /*add_program_dir_to_path=*/false);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kPlugin, std::string("cannot start Python: ") +
                                        error.what() + ". Check PYTHONHOME.");
  }
  PyEval_SaveThread();
}

template <typename Items, typename Convert>
py::list ToList(const Items& items, Convert convert) {
  py::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

py::object Export(const std::string& source, const std::string& function,
                  const std::vector<TensorType>& arguments,
                  const TraceOptions& options) {
  auto integer = [](auto value) { return py::int_(value); };
  // Text travels as bytes, so that Python reports what is not UTF-8.
  auto text = [](const std::string& value) { return py::bytes(value); };
  auto type = [&](const TensorType& value) {
    return py::make_tuple(py::str(DTypeName(value.dtype())),
                          ToList(value.shape(), integer));
  };
  auto axis = [&](const MeshAxis& value) {
    return py::make_tuple(text(value.name), integer(value.size));
  };
  py::dict scope;
  py::exec(kExport, scope);
  return scope["export"](
      text(source), text(function), ToList(arguments, type),
      ToList(options.donate, integer), ToList(options.mesh, axis),
      py::bool_(options.deterministic), ToList(options.python_path, text));
}

}  // namespace

Artifact TracePython(const std::string& source, const std::string& function,
                     const std::vector<TensorType>& arguments,
                     const TraceOptions& options) {
  CheckNotForked();
  StartPython();
  py::gil_scoped_acquire gil;
  try {
    py::object outcome = Export(source, function, arguments, options);
    if (py::isinstance<py::bytes>(outcome)) {
      const std::string_view file = py::bytes(outcome);
      return Artifact::FromBytes(std::as_bytes(std::span(file)));
    }
    throw Error(
        ErrorCode::kInvalidArgument,
        "cannot trace " + function + ":\n" + std::string(py::str(outcome)));
  } catch (const py::error_already_set& error) {
    throw Error(ErrorCode::kBackend, error.what());
  }
}

}  // namespace sgraph
