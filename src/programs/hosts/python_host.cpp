// bakeoff._host runs Python's adapters and pipelines in the worker's loop, by CPython's limited API.
//
// The Python half is bakeoff/_bridge.py. This file moves plain values and buffers across and nothing else.
#include <Python.h>

#include <memory>

#include "bakeoff/adapter.hpp"
#include "base/core/error.hpp"
#include "base/core/stopwatch.hpp"
#include "worker/timing/serve.hpp"

namespace {

using bakeoff::adapter::Load;
using bakeoff::adapter::Settings;
using bakeoff::adapter::Views;

struct Release {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

/// Costs a few nanoseconds on a thread that holds the lock already, as the only lane does.
class Gil {
 public:
  Gil() = default;
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { PyGILState_Release(state_); }

  /// From now on this thread keeps its Python state, and holds the lock only while it is in Python.
  static void let_go() {
    [[maybe_unused]] static thread_local const PyThreadState* const kept =
        (PyGILState_Ensure(), PyEval_SaveThread());
  }

 private:
  PyGILState_STATE state_ = PyGILState_Ensure();
};

std::string text_of(PyObject* object) {
  const Object text(PyObject_Str(object));
  const char* utf8 = text ? PyUnicode_AsUTF8AndSize(text.get(), nullptr) : nullptr;
  PyErr_Clear();
  return utf8 == nullptr ? "(unprintable)" : utf8;
}

/// Logs the pending exception's traceback and throws it as the adapter interface expects.
[[noreturn]] void throw_pending() {
  const bool unsupported = PyErr_ExceptionMatches(PyExc_NotImplementedError) != 0;
  const bool unavailable = PyErr_ExceptionMatches(PyExc_ImportError) != 0;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const std::string name = text_of(Object(PyObject_GetAttrString(type, "__name__")).get());
  const std::string message = text_of(value);
  PyErr_Restore(type, value, traceback);
  PyErr_PrintEx(0);
  if (unsupported) throw bakeoff::adapter::Unsupported(message);
  if (unavailable) throw bakeoff::adapter::Unavailable(message);
  throw std::runtime_error(name + ": " + message);
}

Object own(PyObject* result) {
  if (result == nullptr) throw_pending();
  return Object(result);
}

template <typename Items, typename Convert>
Object list_of(const Items& items, Convert convert) {
  Object list = own(PyList_New(0));
  for (const auto& item : items) PyList_Append(list.get(), own(convert(item)).get());
  return list;
}

PyObject* string_of(const std::string& text) { return PyUnicode_DecodeFSDefault(text.c_str()); }

/// A list of (name, dtype, shape, memoryview or None).
Object list_of(const Views& views) {
  return list_of(views, [](const bakeoff::adapter::View& view) {
    PyObject* memory = view.data == nullptr
                           ? Py_NewRef(Py_None)
                           : PyMemoryView_FromMemory(static_cast<char*>(view.data),
                                                     static_cast<Py_ssize_t>(view.bytes()), PyBUF_WRITE);
    return Py_BuildValue("NiNN", string_of(view.name), view.dtype,
                         list_of(view.shape, PyLong_FromLongLong).release(), memory);
  });
}

Object pairs_of(const Settings& settings) {
  return list_of(settings, [](const auto& setting) {
    return Py_BuildValue("NN", string_of(setting.first), string_of(setting.second));
  });
}

Object bridge() { return own(PyImport_ImportModule("bakeoff._bridge")); }

class PythonAdapter {
 public:
  explicit PythonAdapter(const Load& load) {
    if (load.concurrency > 1) Gil::let_go();
    const Gil gil;
    const Object options = pairs_of(load.options);
    model_ = own(PyObject_CallMethod(bridge().get(), "Bridge", "NssiOOOi", string_of(load.artifact),
                                     load.device.c_str(), load.precision.c_str(), load.threads, options.get(),
                                     list_of(load.inputs).get(), list_of(load.outputs, string_of).get(),
                                     load.concurrency));
  }

  PythonAdapter(bakeoff::adapter::Share /*tag*/, const PythonAdapter& first) {
    Gil::let_go();
    const Gil gil;
    model_ = own(PyObject_CallMethod(first.model_.get(), "share", nullptr));
  }

  ~PythonAdapter() {
    const Gil gil;
    if (!Object(PyObject_CallMethod(model_.get(), "close", nullptr))) PyErr_PrintEx(0);
    for (Object* object : {&outputs_, &result_, &call_, &model_}) object->reset();
  }

  Settings describe() {
    const Gil gil;
    const Object facts = own(PyObject_CallMethod(model_.get(), "describe", nullptr));
    Settings settings;
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(facts.get(), &at, &key, &value) != 0;)
      settings[text_of(key)] = text_of(value);
    return settings;
  }

  void place(std::int32_t placement) {
    const Gil gil;
    own(PyObject_CallMethod(model_.get(), "place", "s",
                            bakeoff::placement_names.at(static_cast<std::size_t>(placement))));
  }

  void reset() {
    const Gil gil;
    own(PyObject_CallMethod(model_.get(), "reset", nullptr));
  }

  void set_inputs(const Views& inputs) {
    const Gil gil;
    call_ = own(PyObject_CallMethod(model_.get(), "bind", "(O)", list_of(inputs).get()));
  }

  void run() {
    const Gil gil;
    result_ = own(PyObject_CallNoArgs(call_.get()));
  }

  Views outputs() {
    const Gil gil;
    outputs_ = own(PyObject_CallMethod(model_.get(), "outputs", "(O)", result_.get()));
    Views views(static_cast<std::size_t>(PyList_Size(outputs_.get())));
    Py_ssize_t index = 0;
    for (auto& view : views) {
      PyObject* shape = nullptr;
      PyObject* bytes = nullptr;
      if (PyArg_ParseTuple(PyList_GetItem(outputs_.get(), index++), "iOS", &view.dtype, &shape, &bytes) == 0)
        throw_pending();
      for (Py_ssize_t axis = 0; axis < PyTuple_Size(shape); ++axis)
        view.shape.push_back(PyLong_AsLongLong(PyTuple_GetItem(shape, axis)));
      view.data = PyBytes_AsString(bytes);
    }
    return views;
  }

 private:
  Object model_, call_, result_, outputs_;
};

/// It takes a batch's photos one after the other.
class PythonPipeline final : public bakeoff::Pipeline {
 public:
  PythonPipeline(const bakeoff::PipelineRequest& request, int threads)
      : bridge_(own(PyObject_CallMethod(own(PyImport_ImportModule("bakeoff._photo_bridge")).get(),
                                        "PhotoBridge", "NOi", string_of(request.script),
                                        pairs_of(request.preprocessing).get(), threads))) {}

  bakeoff::StageSeconds prepare(std::span<const std::string> files, std::span<std::byte> batch) override {
    bakeoff::StageSeconds spent;
    const std::size_t sample_bytes = batch.size() / files.size();
    auto* sample = reinterpret_cast<char*>(batch.data());
    for (const std::string& file : files) {
      try {
        bakeoff::Stopwatch watch;
        own(PyObject_CallMethod(bridge_.get(), "read", "N", string_of(file)));
        spent.read += watch.lap();
        own(PyObject_CallMethod(bridge_.get(), "decode", nullptr));
        spent.decode += watch.lap();
        own(PyObject_CallMethod(bridge_.get(), "preprocess", nullptr));
        spent.preprocess += watch.lap();
        own(PyObject_CallMethod(
            bridge_.get(), "store", "N",
            PyMemoryView_FromMemory(sample, static_cast<Py_ssize_t>(sample_bytes), PyBUF_WRITE)));
      } catch (const bakeoff::adapter::Unsupported& error) {
        throw bakeoff::AdapterFault{BAKEOFF_UNSUPPORTED, error.what()};
      } catch (const std::runtime_error& error) {
        throw bakeoff::Error("its pipeline fails on {}: {}", file, error.what());
      }
      sample += sample_bytes;
    }
    return spent;
  }

 private:
  Object bridge_;
};

/// Returns the arguments of a bridge's call for each output: its type, shape, memory, scale and zero point.
Object list_of(std::span<const bakeoff::OutputView> outputs) {
  return list_of(outputs, [](const bakeoff::OutputView& view) {
    // The view is read-only, and an empty one needs an address too.
    static char nothing = 0;
    char* data =
        view.data == nullptr ? &nothing : const_cast<char*>(reinterpret_cast<const char*>(view.data));
    return Py_BuildValue(
        "iNNdd", static_cast<int>(view.dtype), list_of(view.shape, PyLong_FromLongLong).release(),
        PyMemoryView_FromMemory(data, static_cast<Py_ssize_t>(view.size() * size_of(view.dtype)), PyBUF_READ),
        view.quantisation.scale, view.quantisation.zero_point);
  });
}

bakeoff::Decoder open_decoder(const std::string& script) {
  const Gil gil;
  const auto release = [](PyObject* object) {
    const Gil again;
    Py_DecRef(object);
  };
  const std::shared_ptr<PyObject> bridge(
      own(PyObject_CallMethod(own(PyImport_ImportModule("bakeoff._decode_bridge")).get(), "DecodeBridge", "N",
                              string_of(script)))
          .release(),
      release);
  return [bridge](std::span<const bakeoff::OutputView> outputs, double min_score) {
    const Gil again;
    const Object bytes =
        own(PyObject_CallMethod(bridge.get(), "decode", "Od", list_of(outputs).get(), min_score));
    bakeoff::Boxes boxes(static_cast<std::size_t>(PyBytes_Size(bytes.get())) / sizeof(bakeoff::Box));
    if (!boxes.empty())
      std::memcpy(boxes.data(), PyBytes_AsString(bytes.get()), boxes.size() * sizeof(bakeoff::Box));
    return boxes;
  };
}

/// A native adapter comes here when its pipeline or its decoder is in Python.
const BakeoffAdapter* open_adapter(const std::string& path) {
  if (!path.ends_with(".py")) return bakeoff::open_native_adapter(path);
  try {
    own(PyObject_CallMethod(bridge().get(), "open_adapter", "N", string_of(path)));
  } catch (const bakeoff::adapter::Unavailable& error) {
    throw bakeoff::Error("{}", error.what());
  }
  return bakeoff::adapter::Table<PythonAdapter>::get();
}

std::unique_ptr<bakeoff::Pipeline> open_pipeline(const bakeoff::PipelineRequest& request, int threads) {
  try {
    return std::make_unique<PythonPipeline>(request, threads);
  } catch (const bakeoff::adapter::Unavailable& error) {
    throw bakeoff::AdapterFault{BAKEOFF_UNAVAILABLE, error.what()};
  }
}

PyObject* serve(PyObject* /*module*/, PyObject* /*arguments*/) {
  const int status = bakeoff::serve(open_adapter, {open_pipeline, open_decoder});
  PyGILState_Ensure();  // It may have been let go.
  return PyLong_FromLong(status);
}

}  // namespace

PyMODINIT_FUNC PyInit__host() {
  static PyMethodDef methods[] = {
      {"serve", serve, METH_NOARGS, "Answers the driver; returns an exit status."}, {}};
  static PyModuleDef definition = {
      PyModuleDef_HEAD_INIT, "_host", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};
  return PyModule_Create(&definition);
}
