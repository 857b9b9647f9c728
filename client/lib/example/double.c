/* double WIDTH HEIGHT [ADDRESS]: doubles raw 4:2:0 video of even sides, from stdin to stdout. */
#include <ebbscale.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ebbscale_code code) {
  if (code == EBBSCALE_OK) return;
  fprintf(stderr, "double: %s\n", ebbscale_error());
  exit(1);
}

static void write_picture(ebbscale_stream* stream) {
  ebbscale_picture picture;
  check(ebbscale_receive(stream, &picture));
  if (fwrite(picture.planes[0], picture.bytes, 1, stdout) != 1) exit(1);
  ebbscale_release(&picture);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const ebbscale_settings settings = {
      .width = atoi(argv[1]), .height = atoi(argv[2]), .layout = EBBSCALE_YUV420};
  ebbscale_stream* stream;
  check(ebbscale_open(argv[3], &settings, &stream));

  int in_flight = 0;
  for (ebbscale_frame frame;; ++in_flight) {
    for (; in_flight > 1; --in_flight) write_picture(stream); /* the other keeps the GPU busy */
    check(ebbscale_acquire(stream, &frame));
    if (fread(frame.planes[0], settings.width * settings.height * 3 / 2, 1, stdin) != 1) break;
    check(ebbscale_submit(stream, &frame));
  }
  for (; in_flight > 0; --in_flight) write_picture(stream);
  ebbscale_close(stream);
  return 0;
}
