/* The C interface between bakeoff's worker and a runtime. C++ authors use adapter.hpp.
 *
 * An adapter is a shared library that exports `bakeoff_adapter`. It loads, describes, runs and fetches. It
 * never times, prints, parses flags or converts. Each model is only ever called from one thread. Several
 * are called at once only if the manifest allows it, by its key `concurrency`.
 *
 * Structs only ever grow at the end, and each growth raises the version. */
#ifndef BAKEOFF_ADAPTER_H
#define BAKEOFF_ADAPTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BAKEOFF_ADAPTER_VERSION 3

/* What every function that can fail returns. */
enum {
  BAKEOFF_OK = 0,
  BAKEOFF_FAILED = 1,
  BAKEOFF_UNSUPPORTED = 2, /* The runtime cannot do what was asked. */
  BAKEOFF_UNAVAILABLE = 3  /* This machine lacks the runtime or the device. */
};

/* Numbered as in ONNX's TensorProto. */
enum {
  BAKEOFF_FLOAT32 = 1,
  BAKEOFF_UINT8 = 2,
  BAKEOFF_INT8 = 3,
  BAKEOFF_UINT16 = 4,
  BAKEOFF_INT16 = 5,
  BAKEOFF_INT32 = 6,
  BAKEOFF_INT64 = 7,
  BAKEOFF_STRING = 8, /* The data is the elements back to back, each ending in a NUL. */
  BAKEOFF_BOOL = 9,
  BAKEOFF_FLOAT16 = 10,
  BAKEOFF_FLOAT64 = 11,
  BAKEOFF_UINT32 = 12,
  BAKEOFF_UINT64 = 13,
  BAKEOFF_BFLOAT16 = 16
};

/* Where the tensors of a timed call on a device begin and end. */
enum {
  BAKEOFF_PAGEABLE = 0, /* In ordinary host memory, so that the call copies both ways. The default. */
  BAKEOFF_PINNED = 1,   /* The same from and to page-locked host memory. */
  BAKEOFF_RESIDENT = 2  /* On the device: `set_inputs` and `outputs` copy, outside the clock. */
};

/* Dense, row-major, in host memory. This struct is passed in arrays, so it never grows. */
typedef struct BakeoffTensor {
  const char* name; /* The source model's name for an input; unused for an output. */
  int32_t dtype;
  size_t rank;
  const int64_t* shape;
  void* data;
  /* NULL or empty for a plain tensor. A sequence or a map travels as its values in order, in one dimension,
   * and this tells them apart: "[2x3,scalar]" gives the shapes of a sequence's tensors, and "{cat,dog}" a
   * map's keys, ascending. A sequence of maps with the same keys, "[{0,1},{0,1}]", has a row for each map. */
  const char* structure;
} BakeoffTensor;

typedef struct BakeoffSetting {
  const char* key;
  const char* value;
} BakeoffSetting;

/* Valid during `load` only. */
typedef struct BakeoffLoad {
  void* runtime; /* dlopen's handle for the manifest's runtime library, or NULL if it names none. */
  const char* artifact;
  const char* device;
  const char* precision;
  int32_t threads;
  const BakeoffSetting* options; /* Every option of the manifest, validated, with defaults filled in. */
  size_t option_count;
  /* The shapes of every later call. `data` is NULL. If the manifest has `open_shapes`, -1 stands for any
   * size. */
  const BakeoffTensor* inputs;
  size_t input_count;
  const char* const* outputs; /* The outputs wanted, in order. None means all, in the model's order. */
  size_t output_count;
  int32_t concurrency; /* Calls at once. If `share` serves them, they have `threads` between them. */
} BakeoffLoad;

typedef struct BakeoffAdapter {
  uint32_t version; /* The BAKEOFF_ADAPTER_VERSION that the adapter was built with. */

  /* Why this thread's last call failed. Valid until the next call. */
  const char* (*last_error)(void);

  int (*load)(const BakeoffLoad* load, void** model);
  void (*unload)(void* model);

  /* What is really in effect, read back from the runtime: "device", "precision", "threads", "version" and any
   * other facts. On a device also its "hardware", "software" = "yes" if the CPU stands in for it, its "uuid"
   * as NVML spells it, and the "placements" that `place` takes, as in "pinned,resident". Leave out what
   * cannot be known. Valid until the next call. */
  int (*describe)(void* model, const BakeoffSetting** facts, size_t* count);

  /* Binds the inputs of the following runs, outside the clock. The buffers are writable, aligned to 64 bytes,
   * and valid until the next `set_inputs` returns or the model is unloaded. */
  int (*set_inputs)(void* model, const BakeoffTensor* inputs, size_t count);

  /* The timed call. Once it and `wait` have returned, the outputs can be read. */
  int (*run)(void* model);

  /* The last run's outputs. Valid until the next call. */
  int (*outputs)(void* model, const BakeoffTensor** outputs, size_t* count);

  /* May be NULL. Makes another model on the same weights and threads, with inputs and outputs of its own.
   * `model` is idle meanwhile, and is unloaded last. */
  int (*share)(void* model, void** other);

  /* Either of these may be NULL. */

  /* Follows each `run`, inside the clock. Returns once the device has done all that was asked of it. */
  int (*wait)(void* model);

  /* Chooses one of the placements above. A `set_inputs` follows it. */
  int (*place)(void* model, int32_t placement);

  /* Since version 3. It is NULL unless the adapter generates text. Such an adapter has one input, "tokens",
   * of int64 and any length. Each `run` appends them to those of the runs before it, and its one output is
   * the float32 logits of the token that would follow. `reset` forgets all tokens, outside the clock. */
  int (*reset)(void* model);
} BakeoffAdapter;

/* `worker_version` tells an adapter which fields the worker fills in. */
__attribute__((visibility("default"))) const BakeoffAdapter* bakeoff_adapter(uint32_t worker_version);

#ifdef __cplusplus
}
#endif

#endif
