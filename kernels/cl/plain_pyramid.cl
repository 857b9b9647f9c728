// A work-item makes one pixel of the base, and of each level above whose square begins there.

kernel void run(FIRST_ROW_ID, PYRAMID_PARAMETERS) {
  open_the_vote(votes, has_history, ROW_ID);
  const int x = get_global_id(0), y = ROW_ID, which = get_global_id(2);
  pyramids += which * level_of(LEVELS, width, height).start;
  for (int number = 0; number < LEVELS; ++number) {
    const Level level = level_of(number, width, height);
    const int side = 1 << number;
    if (x % side || y % side || x / side >= level.pitch || y / side >= level.rows) return;
    int sum = side * side / 2;
    for (int i = 0; i < side * side; ++i) {
      sum += coarse_sample(which ? last_frame : frame, x - MARGIN + i % side, y - MARGIN + i / side,
                           width, height, max_code);
    }
    pyramids[level.start + y / side * level.pitch + x / side] = sum / (side * side);
  }
}
