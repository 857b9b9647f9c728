// Keeps the device busy for a time in proportion to `steps`, each of which waits for the last.

kernel void run(int first_row_id, global uint* result, int steps) {
  uint state = steps;
  for (int step = 0; step < steps; ++step) state = (state ^ (state >> 7)) * 747796405u + 1u;
  *result = state;
}
