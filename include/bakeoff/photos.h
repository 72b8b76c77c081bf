/* The C interface of the library that a bundle of a photo model carries. It turns photos into the model's
 * inputs and its outputs into answers, as the bundle's task.json says, with the code that bakeoff timed.
 *
 * A function that fails returns NULL, and `bakeoff_photos_error` says why. One thread at a time may use a
 * task. */
#ifndef BAKEOFF_PHOTOS_H
#define BAKEOFF_PHOTOS_H

#include "bakeoff/adapter.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct BakeoffPhotoTask BakeoffPhotoTask;

/* A photo is a JPEG, PNG, WebP or BMP file, the bytes of one, or rows of 8-bit RGB pixels. */
typedef struct BakeoffPhoto {
  const char* path; /* It is NULL unless the photo is a file. */
  const void* data;
  size_t size;           /* `data` has this many bytes. */
  size_t stride;         /* Rows of pixels begin this many bytes apart. It is 0 for a file or its bytes. */
  int32_t width, height; /* Pixels come with these. `prepare` sets them to the upright photo's. */
} BakeoffPhoto;

typedef struct BakeoffAnswer {
  const char* task; /* It is "classifier", "detector", "segmenter", "embedding" or "ranker". */
  /* A classifier has each class's probability, and a ranker one score. A detector has six values a box, the
   * best first: left, top, right and bottom in the photo's pixels, the score and the class. */
  const float* values;
  size_t count;
  const int32_t*
      mask; /* A segmenter has each of the photo's pixels' class, or -1 if the model did not see it. */
} BakeoffAnswer;

/* Returns why this thread's last call failed. */
const char* bakeoff_photos_error(void);

/* A batch's photos are prepared on at most `threads`. */
BakeoffPhotoTask* bakeoff_photos_open(const char* task_file, int32_t threads);
void bakeoff_photos_close(BakeoffPhotoTask* task);

/* Returns a tensor for each of the model's inputs, with the photos as one batch. They are valid until the
 * next `prepare`, and their data keeps its address for as long as `count` stays the same. */
const BakeoffTensor* bakeoff_photos_prepare(BakeoffPhotoTask* task, BakeoffPhoto* photos, size_t count);

/* Returns the answer for one of the photos that were prepared last, given the model's outputs for them all.
 * It is valid until the next `answer`. A detector whose head is a script takes one tensor in their place,
 * with six floats for each of this photo's boxes in the input's pixels. */
const BakeoffAnswer* bakeoff_photos_answer(BakeoffPhotoTask* task, const BakeoffTensor* outputs, size_t count,
                                           size_t photo);

/* The name is empty if the class has none. */
const char* bakeoff_photos_class_name(const BakeoffPhotoTask* task, int32_t number);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
