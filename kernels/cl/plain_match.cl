// What search.cl needs, a pixel at a time.

#define DOWN_CANDIDATES

typedef struct {
  uchar pixels[WINDOW * WINDOW];
} Window;

void load_window(Window* window, global const uchar* picture, int corner, int pitch) {
  for (int i = 0; i < WINDOW * WINDOW; ++i) {
    window->pixels[i] = picture[corner + i / WINDOW * pitch + i % WINDOW];
  }
}

int difference(const Window* window, global const uchar* picture, int corner, int pitch) {
  int sum = 0;
  for (int y = 0; y < WINDOW; ++y) {
    for (int x = 0; x < WINDOW; ++x) {
      sum += abs_diff(window->pixels[y * WINDOW + x], picture[corner + y * pitch + x]);
    }
  }
  return sum;
}

Products find_products(global const uchar* now, int corner, global const uchar* last, int place,
                       int pitch) {
  Products sums = {0, 0, 0, 0, 0};
  for (int pixel = 0; pixel < WINDOW * WINDOW; ++pixel) {
    float dx = 0, dy = 0, dt = 0;
    for (int tap = 0; tap < 9; ++tap) {
      const int i = tap % 3 - 1, j = tap / 3 - 1;
      const int offset = (pixel / WINDOW + j) * pitch + pixel % WINDOW + i;
      const int a = now[corner + offset], b = last[place + offset];
      dx += i * (j ? 1 : 4) * (a + b);
      dy += j * (i ? 1 : 4) * (a + b);
      dt += (i ? 1 : 4) * (j ? 1 : 4) * (a - b);
    }
    sums.xx += dx * dx;
    sums.yy += dy * dy;
    sums.xy += dx * dy;
    sums.xt += dx * dt;
    sums.yt += dy * dt;
  }
  return sums;
}
