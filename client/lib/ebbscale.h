/* libebbscale: doubles the size of video frames through a running ebbscaled.
 *
 *   open, then for each frame: [acquire, fill,] submit ... receive, show, release; then close.
 *
 * Up to three frames may be submitted and not yet received. Keep two there, and the daemon never
 * waits for you. Only open, configure, receive and status wait for the daemon; so may submit, on a
 * slow link. One thread may acquire and submit while another receives.
 *
 * Start every struct that you fill in from zeros: later versions give `reserved` a meaning. */
#ifndef EBBSCALE_H
#define EBBSCALE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
/* As in C, a wrong value can be held, and so refused. */
#define EBBSCALE_ANY_INT : int
#else
#define EBBSCALE_ANY_INT
#endif

typedef enum ebbscale_code {
  EBBSCALE_OK = 0,
  EBBSCALE_AGAIN = 1,       /* not now; each function says what to do first */
  EBBSCALE_INVALID = 2,     /* a wrong argument, size, model or exit */
  EBBSCALE_UNAVAILABLE = 3, /* no daemon is there, it has stopped, or it refused this user */
  EBBSCALE_BUSY = 4,        /* the daemon is at its limit of streams or connections */
  EBBSCALE_STALLED = 5,     /* the daemon ended a stream that had long been idle */
  EBBSCALE_CANCELLED = 6,   /* by ebbscale_cancel() */
  EBBSCALE_FAILED = 7       /* the device failed, memory ran out, or anything else */
} ebbscale_code;

/* Above 8 bits a sample is two bytes, low first. A subsampled plane's size is rounded up. */
typedef enum ebbscale_layout EBBSCALE_ANY_INT {
  EBBSCALE_GREY = 1,
  EBBSCALE_YUV420 = 2,
  EBBSCALE_YUV422 = 3,
  EBBSCALE_YUV444 = 4,
  EBBSCALE_NV12 = 5 /* at 10 bits it is P010, with the code in a sample's high bits */
} ebbscale_layout;

/* Where a subsampled chroma sample lies among the luma samples that it covers. */
typedef enum ebbscale_siting EBBSCALE_ANY_INT {
  EBBSCALE_SITING_LEFT = 0,
  EBBSCALE_SITING_CENTER = 1,
  EBBSCALE_SITING_TOP_LEFT = 2,
  EBBSCALE_SITING_TOP = 3,
  EBBSCALE_SITING_BOTTOM_LEFT = 4,
  EBBSCALE_SITING_BOTTOM = 5
} ebbscale_siting;

typedef enum ebbscale_transport EBBSCALE_ANY_INT {
  EBBSCALE_TRANSPORT_AUTO = 0,   /* shared memory; or packed, if the daemon is out of its reach */
  EBBSCALE_TRANSPORT_BYTES = 1,  /* whole frames through the socket */
  EBBSCALE_TRANSPORT_PACKED = 2, /* luma alone, packed without loss; chroma is doubled here */
  EBBSCALE_TRANSPORT_SHARED = 3  /* only ever reported */
} ebbscale_transport;

typedef struct ebbscale_settings {
  int width, height; /* of the frames that go in */
  ebbscale_layout layout;
  int bit_depth; /* 8 to 16; 0 means 8 */
  ebbscale_siting siting;
  const char* model;  /* one of the daemon's; NULL means its first */
  int exit;           /* pins an exit, from 1, the cheapest; 0 leaves it to the daemon */
  double live_fps;    /* above 0, frames come at this rate, go first, and may be skipped */
  double deadline_ms; /* for each frame; 0 means one period if live, and else none */
  ebbscale_transport transport;
  uint64_t reserved[8];
} ebbscale_settings;

typedef struct ebbscale_frame {
  uint8_t* planes[3];   /* Y, U and V; or Y and UV; or Y */
  ptrdiff_t strides[3]; /* bytes from one row to the next */
  int64_t timestamp;    /* in any unit; the picture has the same */
  int after_seek;       /* it does not follow on from the last frame */
  double due_s; /* if live: when it should have been sent, in seconds on a steady clock of yours,
                   so that a backlog is skipped; 0 counts from its arrival */
  uint64_t reserved[8];
} ebbscale_frame;

/* Twice the frame's width and height, in its layout and depth. The rows are unpadded. */
typedef struct ebbscale_picture {
  const uint8_t* planes[3]; /* read-only, one after another, until ebbscale_release() */
  ptrdiff_t strides[3];
  size_t bytes; /* of all the planes */
  int width, height;
  int64_t timestamp;
  int exit;
  int late;
  int skipped; /* the daemon left this live frame out, and these are the last picture's planes */
  int reason;  /* for the exit or the skip: a ReasonCode of ebbscale.proto */
  double gpu_ms, total_ms;
  void* owner;
  uint64_t reserved[8];
} ebbscale_picture;

/* A reading that the device lacks is NaN. */
typedef struct ebbscale_report {
  ebbscale_transport transport; /* this stream's */
  int exits;                    /* of this stream's model */
  int streams;                  /* that the daemon has open */
  int throttled;
  int simulated; /* the readings are a simulated phone's */
  double gpu_temp_c, skin_temp_c, gpu_mhz;
  uint64_t reserved[8];
} ebbscale_report;

typedef struct ebbscale_stream ebbscale_stream;

/* `address` is unix:PATH or unix-abstract:NAME; NULL is the daemon's default. A server that is
 * neither this user nor root is refused. After a failure, *stream is NULL. */
ebbscale_code ebbscale_open(const char* address, const ebbscale_settings* settings,
                            ebbscale_stream** stream);

/* Changes the size, or any other setting, and starts afresh. Pictures that you hold stay good;
 * planes from acquire do not. Another thread may only cancel meanwhile. AGAIN: receive the frames
 * in flight first. After any other failure, the stream can only be closed. */
ebbscale_code ebbscale_configure(ebbscale_stream* stream, const ebbscale_settings* settings);

/* Clears `frame`, and points it at the memory from which the daemon will read the next frame.
 * AGAIN: receive a picture, or release one. Holding two never causes that. */
ebbscale_code ebbscale_acquire(ebbscale_stream* stream, ebbscale_frame* frame);

/* Planes from acquire are sent where they lie, and are no longer yours. Any others are copied, and
 * need no acquire. AGAIN: as for acquire. If the stream has failed, receive says why. */
ebbscale_code ebbscale_submit(ebbscale_stream* stream, const ebbscale_frame* frame);

/* Waits for the oldest frame's picture. AGAIN: none is in flight. After any other failure, the
 * stream can only be closed. */
ebbscale_code ebbscale_receive(ebbscale_stream* stream, ebbscale_picture* picture);

/* From any thread, even after close. It clears `picture`, so a second release does nothing. */
void ebbscale_release(ebbscale_picture* picture);

ebbscale_code ebbscale_status(ebbscale_stream* stream, ebbscale_report* report);

/* Ends the stream from any thread, and so wakes a submit, receive or configure that waits. */
void ebbscale_cancel(ebbscale_stream* stream);

/* Gives up the frames in flight. NULL is allowed. */
void ebbscale_close(ebbscale_stream* stream);

/* Why this thread's last call failed, in English. It is good until the thread's next call. */
const char* ebbscale_error(void);

/* Such as "0.1.0". */
const char* ebbscale_version(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
