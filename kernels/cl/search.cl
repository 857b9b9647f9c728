// One level of the search; see motion.cl. The family defines Window, a block's pixels as it likes
// to hold them; load_window(); difference(), the sum of absolute differences from the window at
// another place; and find_products(). All take the window's top left corner.

typedef struct {
  int2 vector;
  int difference, cost;
} Match;

// The first wins a tie.
__attribute__((always_inline)) void consider(Match* best, int2 vector, const Window* window,
                                             global const uchar* last, int corner, int pitch) {
  const int found = difference(window, last, corner + vector.y * pitch + vector.x, pitch);
  const int cost = found + LENGTH_COST * (abs(vector.x) + abs(vector.y));
  const Match match = {vector, found, cost};
  if (cost < best->cost) *best = match;
}

float2 solve(Products sums) {
  const float stiffness = STIFFNESS + (sums.xx + sums.yy) / 256;
  const float xx = sums.xx + stiffness, yy = sums.yy + stiffness, xy = sums.xy;
  const float2 step = (float2)(yy * sums.xt - xy * sums.yt, xx * sums.yt - xy * sums.xt) *
                      ((2.0f / 3) / (xx * yy - xy * xy));
  return clamp(step, -1.0f, 1.0f) * clamp(fabs(step) * SNAPS_PER_PIXEL - 1, 0.0f, 1.0f);
}

kernel void run(FIRST_ROW_ID, global const uchar* now, global float4* blocks, global int* votes,
                int number, int width, int height) {
  const Level level = level_of(number, width, height);
  const int2 block = (int2)(get_global_id(0), ROW_ID);
  if (block.x >= level.blocks.x || block.y >= level.blocks.y) return;
  global const uchar* last = now + level_of(LEVELS, width, height).start;
  const int pitch = level.pitch;
  const int corner = level.origin + (block.y * BLOCK - RIM) * pitch + block.x * BLOCK - RIM;
  Window window;
  load_window(&window, now, corner, pitch);

  // Below the top, it starts from zero or from the vector of one of the three nearest parents.
  Match best = {(int2)0, 0, INT_MAX};
  const bool is_top = number == LEVELS - 1;
  if (!is_top) {
    const Level above = level_of(number + 1, width, height);
    const int2 parent = block / 2,
               next = clamp(parent + block % 2 * 2 - 1, (int2)0, above.blocks - 1);
    int2 tried = 0;
    for (int i = 0; i < 4; ++i) {
      const int index =
          (i == 3 ? next.y : parent.y) * above.blocks.x + (i == 2 ? next.x : parent.x);
      const int2 vector = i == 0 ? (int2)0 : 2 * convert_int2(blocks[above.first_block + index].xy);
      if (i > 0 && vector.x == tried.x && vector.y == tried.y) continue;
      consider(&best, tried = vector, &window, last, corner, pitch);
    }
  }
  const int2 centre = best.vector;
  const int reach = is_top ? TOP_REACH : 1;
  best.cost = INT_MAX;
  for (int y = -reach; y <= reach; ++y) {
    for (int x = -reach; x <= reach; ++x) {
      consider(&best, centre + (int2)(x, y), &window, last, corner, pitch);
    }
  }

  float4 result = (float4)(convert_float2(best.vector), 0, 0);
  if (number == 0) {
    const int detail = difference(&window, now, corner + 1, pitch) +
                       difference(&window, now, corner + pitch, pitch);
    const bool lost = best.difference > detail + NOISE;
    // Smooth blocks match anything, so those with detail decide whether the scene has changed.
    if (lost || detail > NOISE) atomic_add(votes, 3 * best.difference > 2 * detail ? 1 : -1);
    const int place = corner + best.vector.y * pitch + best.vector.x;
    result.xy += solve(find_products(now, corner, last, place, pitch));
    result.z = detail > 0 && !lost;
  }
  blocks[level.first_block + block.y * level.blocks.x + block.x] = result;
}
