// One level of the search; see motion.cl. The family defines Window, a block's pixels as it likes
// to hold them; load_window(); difference(), the sum of absolute differences from the window at
// another place; and find_products(). All take the window's top left corner.
// DOWN_CANDIDATES says whether to unroll a column of candidates, which read many of the same rows.

typedef struct {
  Window window;
  global const uchar* last;
  int corner, pitch;
} Search;

INLINE int length_cost(int x, int y) { return LENGTH_COST * (abs(x) + abs(y)); }

INLINE int cost_of(const Search* search, int x, int y) {
  const int place = search->corner + y * search->pitch + x;
  return difference(&search->window, search->last, place, search->pitch) + length_cost(x, y);
}

// Zero, or the doubled vector of one of the three nearest parents. The first wins a tie.
INLINE int2 inherit(const Search* search, global const float4* parents, int2 count, int2 block) {
  const int2 parent = block >> 1, next = clamp(parent + (block & 1) * 2 - 1, (int2)0, count - 1);
  int2 best = 0, tried = 0;
  int least = INT_MAX;
  for (int i = 0; i < 4; ++i) {
    const int index = (i == 3 ? next.y : parent.y) * count.x + (i == 2 ? next.x : parent.x);
    const int2 vector = i == 0 ? (int2)0 : 2 * convert_int2(parents[index].xy);
    if (i > 0 && vector.x == tried.x && vector.y == tried.y) continue;
    tried = vector;
    const int cost = cost_of(search, vector.x, vector.y);
    best = cost < least ? vector : best;
    least = min(least, cost);
  }
  return best;
}

// The best vector within `reach` of `centre`, and its cost. A candidate's place in the square is
// held below its cost, so that one minimum finds both, and the first wins a tie.
INLINE int2 look_round(const Search* search, int2 centre, int reach, int* cost) {
  int least = INT_MAX;
  for (int x = 0; x <= 2 * reach; ++x) {
    DOWN_CANDIDATES for (int y = 0; y <= 2 * reach; ++y) {
      least =
          min(least, cost_of(search, centre.x + x - reach, centre.y + y - reach) << 8 | y << 4 | x);
    }
  }
  *cost = least >> 8;
  return centre + (int2)(least & 15, least >> 4 & 15) - reach;
}

INLINE float2 solve(Products sums) {
  const float stiffness = STIFFNESS + (sums.xx + sums.yy) / 256;
  const float xx = sums.xx + stiffness, yy = sums.yy + stiffness, xy = sums.xy;
  const float2 step = (float2)(yy * sums.xt - xy * sums.yt, xx * sums.yt - xy * sums.xt) *
                      ((2.0f / 3) / (xx * yy - xy * xy));
  return clamp(step, -1.0f, 1.0f) * clamp(fabs(step) * SNAPS_PER_PIXEL - 1, 0.0f, 1.0f);
}

// A work-item takes every get_global_size(0)th block of its row.
kernel void run(FIRST_ROW_ID, global const uchar* now, global float4* blocks, global int* votes,
                int number, int width, int height) {
  const Level level = level_of(number, width, height), above = level_of(number + 1, width, height);
  if (ROW_ID >= level.blocks.y) return;
  const int pitch = level.pitch;
  Search search;
  search.last = now + level_of(LEVELS, width, height).start;
  search.pitch = pitch;
  int vote = 0;

  for (int2 block = (int2)(get_global_id(0), ROW_ID); block.x < level.blocks.x;
       block.x += get_global_size(0)) {
    const int corner = level.origin + (block.y * BLOCK - RIM) * pitch + block.x * BLOCK - RIM;
    search.corner = corner;
    load_window(&search.window, now, corner, pitch);
    int cost;
    int2 vector;
    if (number == LEVELS - 1) {
      vector = look_round(&search, (int2)0, TOP_REACH, &cost);
    } else {
      const int2 centre = inherit(&search, blocks + above.first_block, above.blocks, block);
      vector = look_round(&search, centre, 1, &cost);
    }

    float4 result = (float4)(convert_float2(vector), 0, 0);
    if (number == 0) {
      const int apart = cost - length_cost(vector.x, vector.y);
      const int detail = difference(&search.window, now, corner + 1, pitch) +
                         difference(&search.window, now, corner + pitch, pitch);
      const bool lost = apart > detail + NOISE;
      // Smooth blocks match anything, so those with detail decide whether the scene has changed.
      if (lost || detail > NOISE) vote += 3 * apart > 2 * detail ? 1 : -1;
      const int place = corner + vector.y * pitch + vector.x;
      result.xy += solve(find_products(now, corner, search.last, place, pitch));
      result.z = detail > 0 && !lost;
    }
    blocks[level.first_block + block.y * level.blocks.x + block.x] = result;
  }
  if (vote != 0) atomic_add(votes, vote);
}
